// Rows that lie along diagonals run in SIMD lanes. Any other row runs alone, in the same body.
// RUN: %same -g %s | FileCheck %s
// RUN: %same -O3 -march=native %s
//
// What a group gathers is one vector load, and the rows' streams are prefetched.
// RUN: compass-cc -O2 -mavx2 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=CODE
// CODE-LABEL: define {{.*}}@product.compass.line{{[0-9]+}}.bands(
// CODE-DAG: call void @llvm.prefetch
// CODE-DAG: load <4 x double>
// CODE-LABEL: define {{.*}}@listed.compass.line{{[0-9]+}}.bands(
// CODE: load <8 x float>
#include "Inputs/cases.h"

// The store stays in the row's loop, as `y` may be `x`.
KERNEL void product(int n, const int *ptr, const int *col, const double *val, const double *x,
                    double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}rows along diagonals run side by side in SIMD lanes
  // CHECK-DAG: :[[@LINE+1]]: parallel=8 serial=0 {{.*}}watched
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      y[i] += val[k] * x[col[k]];
  }
}

KERNEL void listed(int n, const int *rows, const int *ptr, const int *col, const float *val,
                   const float *x, float *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}rows along diagonals run side by side in SIMD lanes
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1
  for (int i = 0; i < n; i++) {
    float sum = 0, size = 1;
    for (int k = ptr[rows[i]]; k < ptr[rows[i] + 1]; k++) {
      sum += val[k] * x[col[k]];
      size += val[k];
    }
    y[rows[i]] = sum / size;
  }
}

// Stretches of 50 rows have one length, from 2 to 10. Some lengths have code of their own.
SETUP static void diagonals(void) {
  for (int i = 0; i < N; i++) {
    ptr[i + 1] = ptr[i] + 2 + i / 50 % 9;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      col[k] = i + 9 * (k - ptr[i]);
  }
}

static float reals[3][8 * N];

SETUP int main(void) {
  reset();
  diagonals();
  // Later calls have strays: at a row's start, at its end, and anywhere. Every other call watches.
  for (int call = 0; call < 8; call++) {
    product(N, ptr, col, val, x, y);
    SHOW(y);
    for (int stray = 0; stray < 40; stray++) {
      int row = rnd(N);
      col[call < 2 ? ptr[row] : call < 4 ? ptr[row + 1] - 1 : rnd(ptr[N])] += 1;
    }
  }

  diagonals();
  for (int k = 0; k < 8 * N; k++)
    reals[0][k] = val[k], reals[1][k] = x[k];
  for (int i = 0; i < N; i++)
    idx[i] = i + i / 37;
  listed(N - 40, idx, ptr, col, reals[0], reals[1], reals[2]);
  SHOW(reals);
  listed(N - 40, idx, ptr, col, reals[0], reals[1], reals[1]);
  SHOW(reals);
  return 0;
}
