// Rewrites of the loops over rows. A forced run gives each body of a loop some of the chunks.
// RUN: %same -g %s | FileCheck %s
// RUN: %same -O3 -march=native %s
#include "Inputs/cases.h"
#include <errno.h>
#include <math.h>

KERNEL void block_product(int n, int m, const int *ptr, const int *col, const double *val,
                          const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}updates of dense rows share one pass
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 {{.*}}jam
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
