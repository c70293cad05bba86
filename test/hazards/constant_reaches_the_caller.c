// RUN: %same -O2 %s
// An inlined helper's result turns out constant, so LLVM folds the caller's own arithmetic: a
// multiply-add as if it were fused, and a float function in double precision.
#include "Inputs/hazard.h"
#include <math.h>

static int to[N];
static double x[N], y[N];
static float z[N];

KERNEL double weight(int uniform, int i) { return uniform ? 0.1 : x[to[i]]; }

int main(void) {
  permutation(to, N);
  for (int i = 0; i < N; i++)
    y[i] = (weight(1, i) * 10 - 1) * to[i];
  SHOW(y);
  for (int i = 0; i < N; i++) {
    float a = 7 * weight(1, i), b = 29 * weight(1, i);
    z[i] = sinhf(a) * tanhf(a) * log10f(a) * to[i] + sinhf(b) * tanhf(b) * log10f(b);
  }
  SHOW(z);
  return 0;
}
