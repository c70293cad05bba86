// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// slot[i] = slot[i - 1] + 1 looks strictly increasing, but the elements are
// 16 bits wide and wrap around once the array is long enough.
#include "../Inputs/support.h"

enum { N = 500000 };
static volatile int short_size = 65536, long_size = N;
static uint16_t slot[N];
static double table[65536], sample[N];

KERNEL void smooth(int n, uint16_t *restrict slot, const double *restrict sample,
                   double *restrict table) {
  slot[0] = 0;
  for (int i = 1; i < n; i++)
    slot[i] = (uint16_t)(slot[i - 1] + 1);
  for (int i = 0; i < n; i++)
    table[slot[i]] = 0.99 * table[slot[i]] + sample[i];
}

int main(void) {
  for (int i = 0; i < N; i++)
    sample[i] = rnd(100000) / 7.0;
  smooth(short_size, slot, sample, table);
  show("fits", table, sizeof table);
  for (int round = 0; round < 16; round++) {
    smooth(long_size, slot, sample, table);
    if (round % 8 == 7)
      show("wraps", table, sizeof table);
  }
  return 0;
}
