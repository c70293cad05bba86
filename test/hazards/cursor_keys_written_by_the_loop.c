// RUN: %same -O2 %s
// The last key is rubbish until the loop stores over it, so it must not be counted ahead.
#include "Inputs/hazard.h"

static int pool[2 * N];

KERNEL void scatter(int n, int buckets, const int *key, int *out) {
  int *next = malloc(buckets * sizeof *next);
  for (int bucket = 0; bucket < buckets; bucket++)
    next[bucket] = bucket * (n / buckets);
  for (int i = 0; i < n; i++)
    out[next[key[i]]++] = i & 3;
  free(next);
}

SETUP int main(void) {
  for (int i = 0; i < N; i++)
    pool[i] = i & 3;
  pool[N - 1] = 1 << 30;
  scatter(N, 4, pool, pool + N - 1);
  SHOW(pool);
  return 0;
}
