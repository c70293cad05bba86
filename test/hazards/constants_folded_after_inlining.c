// RUN: %same -O2 %s
// Inlining makes operands constant. LLVM then works a float function out in double precision, and
// a multiply-add in the caller as if it were fused. The plain build does neither.
#include "Inputs/hazard.h"
#include <math.h>

static int to[N];
static float x[N], y[N];
static double z[N];

KERNEL void damp(int n, const int *to, const float *x, float *y, float a, float b) {
  for (int i = 0; i < n; i++)
    y[i] = x[to[i]] + sinhf(a) * tanhf(a) * log10f(a) + sinhf(b) * tanhf(b) * log10f(b);
}

KERNEL double tenth(double of) { return of / 10; }

int main(void) {
  permutation(to, N);
  damp(N, to, x, y, 0.7f, 1.3f);
  SHOW(y);
  damp(N, to, x, y, 2.9f, 0.45f);
  SHOW(y);
  for (int i = 0; i < N; i++)
    z[i] = (tenth(1) * 10 - 1) * to[i] + tenth(i % 2) * 0;
  SHOW(z);
  return 0;
}
