// RUN: %same -O2 %s
// Behind its guard a body knows that the arrays are apart, so a stored constant reaches a later
// load. LLVM then folds a multiply-add as if it were fused, and a float function in double
// precision.
#include "Inputs/hazard.h"
#include <math.h>

static int to[N];
static double x[N], step[N], y[N], z[N];
static float rate[N], u[2 * N], v[N];

KERNEL void start(int n, const int *to, const double *x, double *step, double *y, double *z) {
  for (int i = 0; i < n; i++) {
    step[i] = 0.1;
    y[to[i]] = x[i];
    z[i] = step[i] * 10 - 1;
  }
}

KERNEL void damp(int n, float *rate, float *u, float *v) {
  for (int i = 0; i < n; i++) {
    rate[i] = 0.7f;
    u[2 * i] = i;
    v[i] = sinhf(rate[i]) + tanhf(rate[i]) + log10f(rate[i]);
  }
}

int main(void) {
  permutation(to, N);
  random_reals(x, N);
  void (*volatile first)(int, const int *, const double *, double *, double *, double *) = start;
  void (*volatile second)(int, float *, float *, float *) = damp;
  first(N, to, x, step, y, z);
  SHOW(z);
  second(N, rate, u, v);
  SHOW(v);
  return 0;
}
