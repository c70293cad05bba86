// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Inlining shows a kernel its constant arguments. LLVM would then fold a multiply-add as if it were
// fused, and replace calls of pow, which the plain build does not.
#include "Inputs/hazard.h"
#include <math.h>

static int to[N];
static double x[N], y[N], z[N];

KERNEL void scale(int n, const int *to, const double *x, double *y, double a, double b, double c) {
  for (int i = 0; i < n; i++)
    y[i] = x[to[i]] * (a * b + c);
}

KERNEL void power(int n, const int *to, const double *x, double *y, double exponent) {
  for (int i = 0; i < n; i++)
    y[i] = pow(x[to[i]] + i, exponent);
}

int main(void) {
  permutation(to, N);
  random_reals(x, N);
  scale(N, to, x, y, 0.1, 10.0, -1.0);
  SHOW(y);
  power(N, to, x, z, -1.0);
  SHOW(z);
  return 0;
}
