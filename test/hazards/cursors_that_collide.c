// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Cursor scatters whose buckets touch, start at one place, grow towards each other, or write over
// the cursors and keys; and counters whose running value is used.
#include "Inputs/hazard.h"

enum { BUCKETS = 16 };
static int key[N], out[2 * N + BUCKETS], next[BUCKETS];

KERNEL void upwards(int n, const int *key, int *next, int *out) {
  for (int i = 0; i < n; i++)
    out[next[key[i]]++] = i % BUCKETS;
}

KERNEL void both_ways(int n, const int *key, int *next, int *out) {
  for (int i = 0; i < n; i++) {
    next[key[i]] += key[i] & 1 ? -1 : 1;
    out[next[key[i]]] = i;
  }
}

KERNEL void until_full(int n, int limit, const int *key, int *next, int *out) {
  for (int i = 0; i < n; i++)
    if (next[key[i]] < limit)
      out[next[key[i]]++] = i;
}

KERNEL void reads_neighbour(int n, const int *key, int *next, int *out) {
  for (int i = 0; i < n; i++)
    out[i] = next[key[i]]++ - next[key[i] ^ 1];
}

// Exact bucket starts, except that one bucket starts `early` slots too soon.
SETUP static void start_buckets(int *next, int bucket, int early) {
  random_keys(key, N, BUCKETS);
  memset(next, 0, BUCKETS * sizeof *next);
  for (int i = 0; i < N; i++)
    if (key[i] + 1 < BUCKETS)
      next[key[i] + 1]++;
  for (int b = 1; b < BUCKETS; b++)
    next[b] += next[b - 1];
  next[bucket] -= early;
}

SETUP int main(void) {
  for (int fault = 0; fault < 4; fault++) {
    start_buckets(next, fault == 1 ? 1 : BUCKETS - 1, fault == 3 ? N / 2 : fault != 0);
    upwards(N, key, next, out);
    SHOW(out);
    both_ways(N, key, next, out + N / 4);
    SHOW(out);
    start_buckets(next, 0, 0);
    until_full(N, N / (fault + 1), key, next, out);
    reads_neighbour(N, key, next, out + N);
    SHOW(out);
    SHOW(next);
  }
  memset(next, 0, sizeof next);
  upwards(N, key, next, out);
  SHOW(out);
  start_buckets(out + N - 3, 0, 0);
  upwards(N, key, out + N - 3, out);
  SHOW(out);
  start_buckets(next, 0, 0);
  memcpy(out, key, sizeof key);
  upwards(N, out, next, out);
  SHOW(out);
  return 0;
}
