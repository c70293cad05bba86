// Inner loops of a constant length reach compass unrolled, and still get vectors.
// RUN: %same -O3 -g %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// RUN: compass-cc -O3 -mavx512f -S -emit-llvm %s -o - | FileCheck %s --check-prefix=BROAD
// RUN: compass-cc -O3 -mavx2 -mfma -S -emit-llvm %s -o - | FileCheck %s --check-prefix=CODE
#include "Inputs/cases.h"

enum { DEPTH = 22, NODES = 8, FACES = 6, POINTS = 12 };

// CODE-LABEL: define {{.*}}@sampled.compass.line{{[0-9]+}}.lanes16(
// CODE-DAG: call void @llvm.prefetch
// CODE-DAG: call <16 x float> @llvm.fma
KERNEL void sampled(int n, const int *ptr, const int *col, const float *w, const float *h,
                    float *p) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}ordered sums run side by side in SIMD lanes
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1
  for (int i = 0; i < n; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++) {
      float sum = 0;
      for (int t = 0; t < DEPTH; t++)
        sum += w[i * DEPTH + t] * h[col[k] * DEPTH + t];
      p[k] = sum;
    }
}

// With AVX-512, rows of any length are loaded 256 bits at a time.
// BROAD-LABEL: define {{.*}}@deep.compass.line{{[0-9]+}}.lanes16(
// BROAD: load <4 x double>
KERNEL void deep(int n, int depth, const int *col, const double *h, double *p) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=12 serial=1
  for (int k = 0; k < n; k++) {
    double sum = 0;
    for (int t = 0; t < depth; t++)
      sum += h[t] * h[col[k] + t];
    p[k] = sum;
  }
}

// The guard finds each element's least and greatest node in vectors.
// CODE-LABEL: define {{.*}}@gathered.compass.line{{[0-9]+}}.inspect
// CODE: call <4 x i32> @llvm.smax
KERNEL void gathered(int n, const int (*nodes)[NODES + 1], const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=9
  for (int e = 0; e < n; e++) {
    double sum = 0;
    for (int at = 0; at <= NODES; at++)
      sum += x[nodes[e][at]];
    y[e] = sum;
  }
}

// The indices of later elements are prefetched.
// CODE-LABEL: define {{.*}}@faces.compass.line{{[0-9]+}}.streams
// CODE: call void @llvm.prefetch
KERNEL void faces(int n, int count, const int (*points)[FACES][POINTS], const double *x,
                  double *y) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1
  for (int e = 0; e < n; e++)
    for (int face = 0; face < count; face++)
      y[e * FACES + face] = x[points[e][face][0]] * x[points[e][face][POINTS - 1]];
}

// So are the columns of the ELLPACK format.
// CODE-LABEL: define {{.*}}@columns.compass.line{{[0-9]+}}.streams
// CODE: call void @llvm.prefetch
KERNEL void columns(int n, int width, const int *col, const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = 0; k < width; k++)
      if (col[k * n + i] > 9)
        sum += x[col[k * n + i]];
    y[i] = sum;
  }
}

static float reals[3][DEPTH * N];

SETUP int main(void) {
  reset();
  for (int k = 0; k < DEPTH * N; k++)
    reals[0][k] = val[k % N], reals[1][k] = x[k % (N + 1)];
  row_pointers(ptr, 300, 0, 40);
  sampled(300, ptr, col, reals[0], reals[1], reals[2]);
  sampled(300, ptr, col, reals[0], reals[1], reals[1]);
  SHOW(reals);

  for (int depth = 1; depth <= 12; depth++) {
    deep(N - depth, depth, col, x, y);
    SHOW(y);
  }
  deep(N, 9, col, x, x);

  // After the first call, one node at each place in turn is an element of the output.
  for (int at = -1; at <= NODES; at++) {
    random_keys(col, 8 * N, N);
    col[(NODES + 1) * 700 + at] = at < 0 ? 0 : N + 3;
    gathered(800, (void *)col, x, x + N);
    SHOW(x);
  }

  random_keys(col, 8 * N, N);
  faces(100, FACES, (void *)col, x, y);
  faces(100, FACES, (void *)col, y, y);
  columns(N, 7, col, x, y);
  columns(N, 7, col, y, y);
  SHOW(y);
  return 0;
}
