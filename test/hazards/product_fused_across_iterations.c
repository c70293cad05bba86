// RUN: compass-cc -O2 -march=native -ffp-contract=fast %s -o %t
// RUN: env COMPASS_MODE=off %t > %t.off
// RUN: env COMPASS_MODE=force OMP_NUM_THREADS=1 %t | diff %t.off -
// RUN: env COMPASS_MODE=force OMP_NUM_THREADS=3 %t | diff %t.off -
// A product reaches a sum through a phi. Unrolling puts the two side by side in some iterations,
// and the code generator must not fuse them there.
#include "Inputs/hazard.h"

static int from[N];
static double a[N], b[N], y[N];

KERNEL void lagged(int n, const int *from, const double *a, const double *b, double *restrict y) {
  double before = 0;
  for (int i = 0; i < n; i++) {
    y[i] = (before + b[i]) / a[from[i]] / b[from[i]];
    before = a[i] * b[i];
  }
}

int main(void) {
  permutation(from, N);
  random_reals(a, N);
  random_reals(b, N);
  void (*volatile run)(int, const int *, const double *, const double *, double *) = lagged;
  run(N - 5, from, a, b, y);
  SHOW(y);
  return 0;
}
