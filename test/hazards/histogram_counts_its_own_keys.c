// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// An integer histogram whose counters share storage with the keys: each
// increment can change a key that a later iteration reads.
#include "../Inputs/support.h"

enum { N = 300000 };
static volatile int size = N;
static int keys[2 * N], counts[2 * N];

KERNEL void histogram(int n, const int *key, int *count) {
  for (int i = 0; i < n; i++)
    count[key[i]]++;
}

int main(void) {
  int n = size;
  for (int round = 0; round < 6; round++) {
    for (int i = 0; i < n; i++) {
      int j = rnd(i + 1);
      keys[i] = keys[j];
      keys[j] = i;
    }
    int *count = round == 0 ? counts : keys;
    histogram(n, keys, count);
    show(round == 0 ? "separate" : "shared", count, sizeof counts);
  }
  return 0;
}
