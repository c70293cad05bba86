// A time loop spends nothing on checks that it would fail, and leaves the threads to its sweeps.
// RUN: %same -g %s | FileCheck %s --implicit-check-not='{{:(13|27): parallel}}'
#include "../Inputs/support.h"

enum { N = 1 << 18 };
static int idx[N];
static double pool[2][N];

KERNEL void swapped(int steps, int n, double *x, double *y) {
  // CHECK-DAG: :[[@LINE+3]]:3: {{.*}}Serial: every iteration writes the same memory
  // CHECK-DAG: :[[@LINE+3]]: parallel=9 serial=0

  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      y[i] = 0.5 * x[idx[i]] + t;
    double *old = x;
    x = y, y = old;
  }
}

// Its iterations could be independent, if `from` and `to` were apart. With sweeps this long, it is
// not worth finding out.
KERNEL void alternating(int steps, int n, const double *from, double *to) {
  // CHECK-DAG: :[[@LINE+3]]:3: {{.*}}Guarded:
  // CHECK-DAG: :[[@LINE+3]]: parallel=9 serial=0

  for (int t = 0; t < steps; t++)
    for (int i = 0; i < n; i++)
      to[(1 - t % 2) * N + i] = 0.5 * from[t % 2 * N + idx[i]] + t;
}

SETUP int main(void) {
  permutation(idx, N);
  random_reals(pool[0], N);
  swapped(9, N, pool[0], pool[1]);
  alternating(9, N, (double *)pool, (double *)pool);
  SHOW(pool);
  return 0;
}
