// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// An owner runs a dense row without its mask if all of the row is its own, and skips it if none is.
// These rows start anywhere, so some straddle two owners, and one array may be owned but not both.
#include "Inputs/hazard.h"

enum { WIDTH = 19 };
static int start[N], other[N];
static double x[N + WIDTH], y[N + 64 + WIDTH], z[N + 64 + WIDTH];

KERNEL void splat(int n, long width, const int *start, const int *other, const double *restrict x,
                  double *restrict y, double *restrict z) {
  // CHECK: owners.c:[[@LINE+1]]: parallel={{.*}}owned
  for (int i = 0; i < n; i++)
    for (long j = 0; j < width; j++) {
      y[start[i] + j] = y[start[i] + j] * 0.75 + x[i + j];
      z[other[i] + j] = z[other[i] + j] * 0.5 - x[i + j];
    }
}

SETUP int main(void) {
  random_reals(x, N + WIDTH);
  for (int call = 0; call < 4; call++) {
    for (int i = 0; i < N; i++) {
      start[i] = i + rnd(64);
      other[i] = call % 2 ? rnd(N) : start[i];
    }
    splat(N, call < 2 ? WIDTH : 1, start, other, x, y, z);
    SHOW(y);
    SHOW(z);
  }
  return 0;
}
