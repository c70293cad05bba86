// RUN: %same -O2 %s
// RUN: %same -O2 -march=native %s
// RUN: %same -O3 -march=native -fno-math-errno %s
// More that LLVM folds in another way than the machine, once inlining has brought constants: an
// integer power, a float function of a table's element, a multiply-add of long doubles or of two
// constant factors, and a power in a loop that could be vectorised.
#include "Inputs/hazard.h"
#include <math.h>

static int to[N];
static double x[N], y[N];
static const float rates[] = {0.7f, 1.3f, 2.9f, 0.45f};

KERNEL void power(int n, const int *to, const double *x, double *y, double base, int exponent) {
  for (int i = 0; i < n; i++)
    y[i] = x[to[i]] + __builtin_powi(base, exponent);
}

KERNEL void table(int n, const int *to, const double *x, double *y, int which) {
  for (int i = 0; i < n; i++)
    y[i] = x[to[i]] + sinhf(rates[which]) + tanhf(rates[which]) + log10f(rates[which]);
}

KERNEL void extended(int n, const int *to, const double *x, double *y, long double a) {
  for (int i = 0; i < n; i++)
    y[i] = x[to[i]] + (double)(a * 10 - 1);
}

KERNEL void factors(int n, const int *to, const double *x, double *y, double a, double b) {
  for (int i = 0; i < n; i++)
    y[i] = a * b - x[to[i]];
}

KERNEL void raise_to(int n, const int *to, const double *x, double *y, double base) {
  for (int i = 0; i < n; i++)
    y[i] = pow(base, x[to[i]]);
}

int main(void) {
  permutation(to, N);
  power(N, to, x, y, 1.1, 37), printf("power %a\n", y[0]);
  table(N, to, x, y, 0), printf("table %a\n", y[0]);
  table(N, to, x, y, 1), printf("table %a\n", y[0]);
  table(N, to, x, y, 2), printf("table %a\n", y[0]);
  extended(N, to, x, y, 0.1L), printf("extended %a\n", y[0]);
  random_reals(x, N);
  factors(N, to, x, y, 0.1, 10);
  SHOW(y);
  raise_to(N, to, x, y, 8);
  SHOW(y);
  return 0;
}
