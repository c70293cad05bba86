// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The segment starts are a prefix sum of signed lengths. A negative length
// rewinds the sum, and later segments land on top of earlier ones.
#include "../Inputs/support.h"

enum { N = 150000, CAP = 6 * N };
static volatile int size = N;
static int len[N], start[N + 1];
static uint32_t out[CAP];

KERNEL void expand(int n, const int *restrict len, int *restrict start, uint32_t *restrict out) {
  start[0] = 0;
  for (int i = 0; i < n; i++)
    start[i + 1] = start[i] + len[i];
  for (int i = 0; i < n; i++)
    for (int k = start[i]; k < start[i + 1]; k++)
      out[k] = 5 * out[k] + (uint32_t)i;
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++)
    len[i] = 3 + rnd(3);
  expand(n, len, start, out);
  show("positive", out, sizeof out);
  for (int i = 1100; i < n; i += 1100)
    len[i] = -3000;
  for (int round = 0; round < 12; round++)
    expand(n, len, start, out);
  show("negative", out, sizeof out);
  return 0;
}
