// RUN: %same -O2 %s
// After compass has run, LLVM vectorises and unrolls this table's loop, and folds its multiply-adds
// as if they were fused. It must still do so when a kernel is inlined beside the loop.
#include "Inputs/hazard.h"

static int to[N];
static double x[N], y[N], table[64];

KERNEL void gather(int n, const int *to, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = x[to[i]];
}

int main(void) {
  permutation(to, N);
  random_reals(x, N);
  gather(N, to, x, y);
  SHOW(y);
  for (int i = 0; i < 64; i++)
    table[i] = i * 0.1 - 1;
  SHOW(table);
  return 0;
}
