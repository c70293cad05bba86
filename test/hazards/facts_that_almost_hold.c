// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Fills in plain sight that fall just short of the property their use needs, and annotations that
// promise less than threads need.
#include "Inputs/hazard.h"

static int idx[2 * N], flag[N];
static uint32_t a[4 * N];

#define FILL_THEN_USE(name, fill, from, to)                                                        \
  KERNEL void name(int n, int m, const int *restrict flag, int *restrict idx,                      \
                   uint32_t *restrict a) {                                                         \
    int count = 0;                                                                                 \
    for (int i = 0; i < n; i++) {                                                                  \
      fill;                                                                                        \
    }                                                                                              \
    for (int i = from; i < to; i++)                                                                \
      a[idx[i]] = 3 * a[idx[i]] + i + count;                                                       \
  }
FILL_THEN_USE(step_may_be_zero, idx[i] = m * i, 0, n)
FILL_THEN_USE(halved, idx[i] = (i + 1) / 2, 0, n)
FILL_THEN_USE(modular, idx[i] = (m + 2) * i % n, 0, n)
FILL_THEN_USE(one_past_the_fill, idx[i + 1] = i, 0, n + 1)
FILL_THEN_USE(gathers_values, if (flag[i]) idx[count++] = flag[i], 0, count)
FILL_THEN_USE(gathers_twice, if (flag[i] & 1) idx[count++] = i;
              if (flag[i] & 2) idx[count++] = i, 0, count)
FILL_THEN_USE(uses_more_than_gathered, if (flag[i]) idx[count++] = i, 0, n)
FILL_THEN_USE(counter_is_reset, idx[i] = count; count = flag[i] == 1 ? 0 : count + 1, 0, n)
FILL_THEN_USE(fill_leaves_early, if (flag[i] == 1) break; idx[i] = i, 0, n)
FILL_THEN_USE(two_fills_interleave, idx[2 * i] = i; idx[2 * i + 1] = n - 1 + i, 0, 2 * n)

// Right on SIMD lanes, which load before they store, but a race on threads.
KERNEL void simd_pragma(int n, uint32_t *a) {
#pragma clang loop vectorize(assume_safety)
  for (int i = 0; i < n; i++)
    a[i] = a[i + 1] + 1;
}

static inline void add(uint32_t *restrict to, const uint32_t *restrict from) { *to += *from; }

// The restrict holds within each call only.
KERNEL void restrict_per_iteration(int n, const int *idx, uint32_t *a) {
  for (int i = 0; i < n; i++)
    add(&a[idx[i + 1]], &a[idx[i]]);
}

SETUP int main(void) {
  void (*const kernels[])(int, int, const int *, int *, uint32_t *) = {
      step_may_be_zero,        halved,           modular,
      one_past_the_fill,       gathers_values,   gathers_twice,
      uses_more_than_gathered, counter_is_reset, fill_leaves_early,
      two_fills_interleave};
  for (int k = 0; k < 10; k++)
    for (int m = 1; m >= 0; m--) {
      random_keys(flag, N, m ? 4 : 500);
      random_keys(idx, 2 * N, N);
      idx[0] = N - 1;
      kernels[k](N, m, flag, idx, a);
      SHOW(a);
    }
  simd_pragma(N, a);
  permutation(idx, N + 1);
  restrict_per_iteration(N, idx, a);
  SHOW(a);
  return 0;
}
