// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Cursors may take each thread's counts from the histogram before them. Those are not theirs if the
// histogram was skipped since the keys changed, counted more keys, or wrote the keys itself.
#include "Inputs/hazard.h"

enum { BINS = 16 };
static int keys[N], counts[BINS], next[BINS], spare[N], out[BINS * N];

KERNEL void sort(int n, int placed, int counted_rounds, int *restrict keys, int *restrict counts,
                 int *restrict next, int *restrict out) {
  for (int round = 0; round < 3; round++) {
    if (counted_rounds >> round & 1)
      for (int i = 0; i < n; i++)
        counts[keys[i]]++;
    for (int bin = 0; bin < BINS; bin++)
      next[bin] = bin * N;
    if (round > 0)
      // CHECK-DAG: keys.c:[[@LINE+1]]:7: {{.*}}the counts come from
      for (int i = 0; i < placed; i++)
        out[next[keys[i]]++] = i + round;
    keys[round] = (keys[round] + 1) % BINS;
  }
}

KERNEL void sort_and_note(int n, const int *keys, int *notes, int *restrict counts,
                          int *restrict next, int *restrict out) {
  for (int i = 0; i < n; i++) {
    counts[keys[i]]++;
    notes[i] = i % 7;
  }
  for (int bin = 0; bin < BINS; bin++)
    next[bin] = bin * N;
  // CHECK-DAG: keys.c:[[@LINE+1]]:3: {{.*}}the counts come from
  for (int i = 0; i < n; i++)
    out[next[keys[i]]++] = i;
}

SETUP int main(void) {
  for (int call = 0; call < 12; call++) {
    random_keys(keys, N, BINS);
    if (call < 8)
      sort(N, call == 7 ? N - 1 : N, call, keys, counts, next, out);
    else
      sort_and_note(N, keys, call % 2 ? keys : spare, counts, next, out);
    SHOW(counts);
    SHOW(next);
    SHOW(out);
  }
  return 0;
}
