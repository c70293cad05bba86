// RUN: %same -O2 %s
// The kernel cannot see that `error` points at errno, which its own calls set.
#include "Inputs/hazard.h"
#include <errno.h>
#include <math.h>

static int from[N], seen[N];
static double x[N], y[N];

KERNEL void logarithms(int n, const int *from, const double *x, double *y, int *restrict seen,
                       const int *error) {
  for (int i = 0; i < n; i++) {
    y[i] = log(x[from[i]]);
    seen[i] = *error;
  }
}

int main(void) {
  permutation(from, N);
  random_reals(x, N);
  x[from[N / 3]] = 0;
  void (*volatile run)(int, const int *, const double *, double *, int *, const int *) = logarithms;
  errno = 0;
  run(N, from, x, y, seen, &errno);
  SHOW(seen);
  return 0;
}
