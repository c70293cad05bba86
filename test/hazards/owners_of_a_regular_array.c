// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Beside an indirect update there is a regular one, whose elements two iterations share as well.
#include "Inputs/hazard.h"

static int to[N];
static double x[N], y[N];
static float z[2 * N];

KERNEL void both(int n, const int *to, const double *x, double *y, float *z) {
  for (int i = 0; i < n; i++) {
    y[to[i]] += x[i];
    z[i] = 0.5f * z[i] + 1;
    z[i + N / 2] = 0.25f * z[i + N / 2] + 3;
  }
}

SETUP int main(void) {
  random_reals(x, N);
  for (int i = 0; i < N; i++)
    to[i] = i / 2;
  for (int call = 0; call < 8; call++) {
    memset(z, 0, sizeof z);
    both(N, to, x, y, z);
    SHOW(y);
    SHOW(z);
  }
  return 0;
}
