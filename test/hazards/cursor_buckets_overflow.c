// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The cursors start a fixed distance apart. With skewed keys a bucket runs
// into its neighbour, and the later store to each slot must win.
#include "../Inputs/support.h"

enum { N = 1 << 19, BUCKETS = 256 };
static volatile int size = N;
static int key[N], pos[BUCKETS], out[2 * N];

KERNEL void distribute(int n, int buckets, const int *restrict key, int *restrict pos,
                       int *restrict out) {
  for (int b = 0; b < buckets; b++)
    pos[b] = b * (n / buckets);
  for (int i = 0; i < n; i++)
    out[pos[key[i]]++] = i;
}

int main(void) {
  int n = size;
  for (int round = 0; round < 4; round++) {
    for (int i = 0; i < n; i++)
      key[i] = round == 0 ? 37 * i % BUCKETS : rnd(BUCKETS - 16 * round);
    distribute(n, n / 2048, key, pos, out);
    show(round == 0 ? "exact" : "overflow", out, sizeof out);
    show("cursors", pos, sizeof pos);
  }
  return 0;
}
