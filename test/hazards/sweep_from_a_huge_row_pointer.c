// RUN: %same -O2 %s | FileCheck %s
// The first rows are empty because their unsigned pointers are huge. As signed numbers the pointers
// rise, but the indices before the first real row are none of the loop's.
#include "Inputs/hazard.h"

enum { BINS = 64 };
static size_t ptr[N + 1];
static int keys[3 * N + 8], next[BINS], out[BINS * N];

KERNEL void transpose(size_t n, const size_t *ptr, const int *col, int *next, int *out) {
  // CHECK: pointer.c:[[@LINE+1]]: parallel={{.*}}private
  for (size_t i = 0; i < n; i++)
    for (size_t k = ptr[i]; k < ptr[i + 1]; k++)
      out[next[col[k]]++] = i;
}

SETUP int main(void) {
  random_keys(keys, 3 * N + 8, BINS);
  ptr[0] = SIZE_MAX;
  for (int i = 1; i <= N; i++)
    ptr[i] = 3 * (i - 1);
  for (int call = 0; call < 3; call++) {
    for (int bin = 0; bin < BINS; bin++)
      next[bin] = bin * N;
    transpose(N, ptr, keys + 8, next, out);
    SHOW(next);
    SHOW(out);
  }
  return 0;
}
