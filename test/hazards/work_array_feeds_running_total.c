// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A fixed element of an array is read after the same iteration, or an earlier one, wrote it
// through a moving subscript. Nothing may read it ahead of the loop.
#include "Inputs/hazard.h"

static int in[N + 16], work[16], out[N], level[N], to[N], from[N];
static double x[N], y[N];

KERNEL void totals(int n, int m, const int *restrict in, int *restrict work, int *restrict out) {
  int total = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++)
      work[j] = in[i + j] * 3;
    total += work[2];
    out[i] = total;
  }
}

// The element steers a branch, but only by way of a floating-point number.
KERNEL void thresholds(int n, int k, const int *restrict to, const int *restrict from,
                       const double *restrict x, int *restrict level, double *restrict y) {
  for (int i = 0; i < n; i++) {
    level[to[i]] = i;
    if (level[k] * 0.5 > x[i])
      y[from[i]] = 0.5 * y[to[i]] + x[i];
  }
}

SETUP int main(void) {
  random_keys(in, N + 16, 1000);
  totals(256, 16, in, work, out);
  SHOW(out);
  permutation(to, N);
  random_keys(from, N, N);
  random_reals(x, N);
  thresholds(N, to[8], to, from, x, level, y);
  SHOW(y);
  return 0;
}
