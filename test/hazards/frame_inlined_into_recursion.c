// RUN: %same -O2 %s
// A kernel's work array is on the stack only while it runs. Inlined, it would be in every frame of
// a deep recursion.
#include "Inputs/hazard.h"

enum { BINS = 1000, DEPTH = 5000, ROW = 16 };
static int key[N];
static double x[N], y[ROW];

KERNEL void spread(int n, const int *key, const double *x, double *y) {
  double bins[BINS] = {0};
  for (int i = 0; i < n; i++)
    bins[key[i]] += x[i];
  for (int i = 0; i < n; i++)
    y[i] += bins[key[i]];
}

KERNEL void descend(int depth, int n) {
  if (depth == 0)
    return;
  descend(depth - 1, n);
  spread(n, key + depth, x, y);
}

int main(void) {
  random_keys(key, N, BINS);
  random_reals(x, N);
  descend(opaque(DEPTH), opaque(ROW));
  SHOW(y);
  return 0;
}
