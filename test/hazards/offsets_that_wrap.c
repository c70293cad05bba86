// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Subscripts are sums of a large bias, a key that cancels it, and a small index. The part of the
// address that moves lies on both sides of the greatest signed word.
#include "Inputs/hazard.h"

static size_t keys[N];
static int near[N][2];
static double pool[3 * N];

KERNEL void biased(int n, size_t bias, const size_t *keys, const int (*near)[2], const double *x,
                   const double *w, double *y) {
  // CHECK: wrap.c:[[@LINE+1]]: parallel=0 serial=6
  for (int i = 0; i < n; i++) {
    size_t first = bias + (keys[i] ^ 1) + near[i][0], second = bias + (keys[i] ^ 1) + near[i][1];
    y[i] = x[first] * w[first] + x[second] * w[second] / 3;
  }
}

SETUP int main(void) {
  for (int shift = 58; shift < 64; shift++) {
    size_t bias = (size_t)1 << shift;
    for (int i = 0; i < N; i++)
      keys[i] = -bias ^ 1, near[i][0] = -1, near[i][1] = i ? i - 1 : 0;
    random_reals(pool, 3 * N);
    biased(N, bias, keys, near, pool + 1, pool + N + 1, pool + 1);
    SHOW(pool);
  }
  return 0;
}
