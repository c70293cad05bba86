// Rewrites of the loops over rows. A forced run gives each body of a loop some of the chunks.
// RUN: %same -g %s | FileCheck %s
// RUN: %same -O3 -march=native %s
#include "Inputs/cases.h"
#include <errno.h>
#include <math.h>

KERNEL void block_product(int n, int m, const int *ptr, const int *col, const double *val,
                          const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}share one pass; dense rows are cut into tiles of constant
  // length CHECK-DAG: :[[@LINE+1]]: parallel=2 serial=1 {{.*}}jam
  for (long i = 0; i < n; i++)
    for (int j = ptr[i]; j < ptr[i + 1]; j++)
      for (long k = 0; k < m; k++)
        y[i * m + k] += val[j] * x[col[j] * m + k];
}

// A group whose rows are the same, or overlap, runs as it was.
KERNEL void scatter_rows(int n, int m, const int *ptr, const int *at, const double *val,
                         double *y) {
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}updates of dense rows share one pass
  for (long i = 0; i < n; i++)
    for (int j = ptr[i]; j < ptr[i + 1]; j++)
      for (long k = 0; k < m; k++)
        y[at[j] + k] = 0.5 * y[at[j] + k] + val[j];
}

// Rows are tiled only if they are no longer than the step between them. Where threads share a
// chunk, a row needs a mask only if it has two owners.
KERNEL void spread_rows(int n, int m, int step, const int *ptr, const int *col, const double *x,
                        double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}dense rows are cut into tiles of constant length
  // CHECK-DAG: :[[@LINE+1]]: parallel=2 serial=0 {{.*}}owned
  for (int i = 0; i < n; i++)
    for (int j = ptr[i]; j < ptr[i + 1]; j++)
      for (int k = 0; k < m; k++)
        y[col[j] * step + k] = 0.5 * y[col[j] * step + k] + x[i + k];
}

// The lower trapezoid of B B'. Each column starts one row further down.
KERNEL void trapezoid(int n, int m, int depth, const double *b, double *c) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}iterations share the loads of their tiles
  // CHECK-DAG: :[[@LINE+1]]: parallel=2 serial=1 {{.*}}panels
  for (long j = 0; j < n; j++) {
    for (long i = j; i < m; i++)
      c[i + j * m] = 0;
    for (long t = 0; t < depth; t++) {
      double factor = b[j + t * m];
      for (long i = j; i < m; i++)
        c[i + j * m] += b[i + t * m] * factor;
    }
  }
}

// Each column needs those before it. With a short stride, they overlap it.
KERNEL void eliminate(int n, int m, long stride, double *a) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}updates of dense rows share one pass
  // CHECK-DAG: :[[@LINE+1]]: {{.*}}bodies={{.*}}jam
  for (long k = 0; k < n; k++)
    for (long t = 0; t < k; t++) {
      double factor = a[k + t * stride] / 64;
      for (long i = 0; i < m; i++)
        a[i + k * stride] -= a[i + t * stride] * factor;
    }
}

// The lanes stop where a root would set errno, and the row goes on alone.
KERNEL void forces(int n, const int *ptr, const int *col, const double *x, const double *charge,
                   double least, double *f) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}ordered sums run side by side in SIMD lanes
  // CHECK-DAG: :[[@LINE+1]]: parallel=3 serial=1 {{.*}}ragged
  for (long i = 0; i < n; i++) {
    double push = 0, energy = 0;
    for (int k = ptr[i]; k < ptr[i + 1]; k++) {
      double gap = x[i] - x[col[k]];
      if (gap > least) {
        double inverse = charge[col[k]] / sqrt(gap);
        push += inverse * inverse * gap;
        energy += inverse;
      }
    }
    f[2 * i] = isnan(push) ? -1 : push;
    f[2 * i + 1] = isnan(energy) ? -1 : energy;
  }
}

SETUP int main(void) {
  reset();
  block_product(N, 7, ptr, col, val, x, y);
  SHOW(y);
  random_keys(ints, 8 * N, 200);
  block_product(200, 39, ptr, ints, val, x, y);
  SHOW(y);
  block_product(N, 7, ptr, col, val, y, y);
  SHOW(y);

  reset();
  scatter_rows(N, 40, ptr, col, val, y);
  SHOW(y);
  eliminate(40, 50, 50, y);
  eliminate(40, 50, 45, x);
  SHOW(y);
  SHOW(x);

  reset();
  for (int k = 0; k < ptr[N]; k++)
    ints[k] = k / 16 + rnd(9);
  spread_rows(N, 23, 23, ptr, ints, x, y);
  SHOW(y);
  spread_rows(N, 23, 22, ptr, ints, x, y);
  SHOW(y);

  // In the second call the last columns have too few rows in common.
  trapezoid(70, 101, 9, x, y);
  SHOW(y);
  trapezoid(70, 71, 5, x, y);
  SHOW(y);
  trapezoid(70, 101, 9, y, y);
  SHOW(y);

  reset();
  for (int call = 0; call < 3; call++) {
    // The last call has empty rows.
    row_pointers(ptr, N, call < 2 ? 4 : 0, 8);
    errno = 0;
    forces(N - 3, ptr, col, x, val, call == 1 ? -0.01 : 0, y);
    printf("%d\n", errno);
    SHOW(y);
  }
  forces(N, ptr, col, y, val, 0, y);
  SHOW(y);
  return 0;
}
