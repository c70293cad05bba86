// RUN: %same -O2 %s | FileCheck %s
// A prefetch loads a later key, and then that key's cursor. The keys end at a page's end, and those
// between the two calls' ranges would lead far outside the cursors.
#include "Inputs/hazard.h"

enum { BINS = 64, SKIPPED = 40 };
static int next[BINS], out[N];

KERNEL void distribute(int n, const int *keys, int *next, int *out) {
  // CHECK: key.c:[[@LINE+2]]:3: {{.*}}own cursors{{.*}}are prefetched
  // CHECK: key.c:[[@LINE+1]]: parallel=4 {{.*}}private
  for (int i = 0; i < n; i++)
    out[next[keys[i] >> 2]++] = i;
}

SETUP static void sort(int n, const int *keys) {
  memset(next, 0, sizeof next);
  for (int i = 0; i < n; i++)
    for (int bin = keys[i] / 4 + 1; bin < BINS; bin++)
      next[bin]++;
  distribute(n, keys, next, out);
  SHOW(next);
  SHOW(out);
}

SETUP int main(void) {
  int *keys = fenced(N * sizeof *keys);
  random_keys(keys, N, 4 * BINS);
  for (int i = 0; i < SKIPPED; i++)
    keys[N / 2 + i] = 2000000000;
  for (int call = 0; call < 2; call++) {
    sort(N / 2, keys);
    sort(N / 2 - SKIPPED, keys + N / 2 + SKIPPED);
  }
  return 0;
}
