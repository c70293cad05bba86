// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// FLAGS: -fno-strict-aliasing -fwrapv
// Types separate nothing here and signed sums wrap: a float store can change an index, a short
// store a bound, and an int prefix sum of positive lengths can go down.
#include "Inputs/hazard.h"

static int idx[N], pool[2 * N];
static double y[N];

// A denormal float has the bits of a small int.
KERNEL void floats_over_indices(int n, const int *idx, const float *in, float *out, double *y) {
  for (int i = 0; i < n; i++) {
    y[idx[i]] = 0.5 * y[idx[i]] + i;
    out[i] = in[i];
  }
}

KERNEL void shorts_over_bound(const int *n, const int *idx, short *out) {
  for (int i = 0; i < *n; i++)
    out[idx[i]] = (short)i;
}

KERNEL void sum_wraps(int n, int step, int *restrict start, double *restrict y) {
  start[0] = 0;
  for (int i = 1; i < n; i++)
    start[i] = start[i - 1] + step;
  for (int i = 0; i < n; i++)
    y[(unsigned)start[i] >> 20] = 0.5 * y[(unsigned)start[i] >> 20] + i;
}

SETUP int main(void) {
  static int small[N];
  EACH_PLACE(at) {
    permutation(pool, N);
    random_keys(small, N, N);
    floats_over_indices(N, pool, (float *)small, (float *)pool + (place ? at : N), y);
    SHOW(y);
    for (int i = 0; i < N; i++)
      idx[i] = i == at ? 0 : i + 2;
    pool[0] = N;
    shorts_over_bound(pool, idx, (short *)pool);
    SHOW(pool);
  }
  sum_wraps(N, 1 << 20, pool, y);
  SHOW(y);
  return 0;
}
