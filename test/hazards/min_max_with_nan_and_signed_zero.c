// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Comparison-based minimum and maximum are not associative here: a NaN resets
// the running maximum, and the last of two equal zeros decides the sign.
#include "../Inputs/support.h"
#include <math.h>

enum { N = 400000 };
static volatile int size = N;
static int idx[N];
static double x[N];

KERNEL void extremes(int n, const int *idx, const double *x, double *result) {
  double lo = INFINITY, hi = -INFINITY;
  for (int i = 0; i < n; i++) {
    double v = x[idx[i]];
    lo = lo < v ? lo : v;
    hi = hi > v ? hi : v;
  }
  result[0] = lo;
  result[1] = hi;
}

static void run(const char *label) {
  double result[2];
  extremes(size, idx, x, result);
  printf("%s %a %a\n", label, result[0], result[1]);
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++) {
    idx[i] = n - 1 - i;
    x[i] = 1 + rnd(1 << 20);
  }
  run("finite");
  for (int flip = 0; flip < 2; flip++) {
    x[idx[10]] = flip ? 0.0 : -0.0;
    x[idx[n - 5000]] = flip ? -0.0 : 0.0;
    run("zeros");
  }
  x[idx[20]] = INFINITY;
  run("infinity");
  x[idx[n - 1000]] = NAN;
  run("nan");
  return 0;
}
