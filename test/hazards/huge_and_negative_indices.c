// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Index values lie far apart, below zero, or differ only above bit 31. Scratch memory sized by
// their range, or a check that truncates them, goes wrong.
#include "Inputs/hazard.h"
#include <limits.h>

static long wide[N];
static int narrow[N];
static unsigned positive[N];

#define SCATTER(name, Index)                                                                       \
  KERNEL void name(int n, const Index *idx, unsigned char *a) {                                    \
    for (int i = 0; i < n; i++)                                                                    \
      a[idx[i]] = (unsigned char)(3 * a[idx[i]] + i);                                              \
  }
SCATTER(scatter_long, long)
SCATTER(scatter_int, int)
SCATTER(scatter_unsigned, unsigned)

KERNEL void count(int n, const long *idx, unsigned char *a) {
  for (int i = 0; i < n; i++)
    a[idx[i]]++;
}

KERNEL void rebased(int n, const long *idx, long origin, unsigned char *a) {
  for (int i = 0; i < n; i++)
    if (idx[i] != LONG_MIN)
      a[idx[i] - origin] = (unsigned char)(5 * a[idx[i] - origin] + i);
}

SETUP int main(void) {
  const long gib = 1L << 30, islands[] = {-2 * gib, -N, 2 * gib - N, 4 * gib - N};
  unsigned char *a = (unsigned char *)pages(6 * gib) + 2 * gib;
  for (int repeat = 0; repeat < 3; repeat++) {
    for (int i = 0; i < N; i++) {
      wide[i] = islands[i % 4] + i / 4;
      narrow[i] = (int)(islands[i % 3] + i / 3);
      positive[i] = (unsigned)(islands[2 + i % 2] + i / 2);
    }
    if (repeat) {
      int at = N / repeat - 1;
      wide[at] = wide[at - 1], narrow[at] = narrow[at - 1], positive[at] = positive[at - 1];
    }
    scatter_long(N, wide, a);
    scatter_int(N, narrow, a);
    scatter_unsigned(N, positive, a);
    count(N, wide, a);
    for (int i = 0; i < N; i++)
      wide[i] = i % 100 == 7 ? LONG_MIN : wide[i] + (LONG_MAX - 4 * gib);
    rebased(N, wide, LONG_MAX - 4 * gib, a);
    for (int i = 0; i < 4; i++)
      show("island", a + islands[i], N);
  }
  return 0;
}
