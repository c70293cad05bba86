// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// LLVM may merge the ends of two branches. A thaw in one of them must still happen.
#include "Inputs/hazard.h"
#include <compass.h>

static int to[N];
static double x[N], y[N];

#define SET_FROZEN(p, on, n)                                                                       \
  if (on)                                                                                          \
    COMPASS_FREEZE(p, n);                                                                          \
  else                                                                                             \
    COMPASS_THAW(p)

KERNEL void freeze(int *p, int n) { COMPASS_FREEZE(p, n); }
KERNEL void set_frozen(int *p, int on, int n) { SET_FROZEN(p, on, n); }
KERNEL void set_empty(int *p, int on) { SET_FROZEN(p, on, 0); }

KERNEL void update(int n, const int *to, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[to[i]] = 0.5 * y[to[i]] + x[i];
}

SETUP int main(void) {
  random_reals(x, N);
  for (int round = 0; round < 2; round++) {
    permutation(to, N);
    freeze(to, N);
    update(N, to, x, y);
    round ? set_frozen(to, 0, N) : set_empty(to, 0);
    random_keys(to, N, 64);
    update(N, to, x, y);
    SHOW(y);
  }
  return 0;
}
