// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// pos[] is a running count of flags: it never decreases, but it is injective
// only when every flag is set.
#include "../Inputs/support.h"

enum { N = 480000 };
static volatile int size = N;
static int pos[N + 1];
static char flag[N];
static uint32_t value[N], out[N];

KERNEL void fold(int n, const char *restrict flag, int *restrict pos,
                 const uint32_t *restrict value, uint32_t *restrict out) {
  pos[0] = 0;
  for (int i = 0; i < n; i++)
    pos[i + 1] = pos[i] + (flag[i] != 0);
  for (int i = 0; i < n; i++)
    out[pos[i]] = 31 * out[pos[i]] + value[i];
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++) {
    flag[i] = 1;
    value[i] = rnd(1 << 20);
  }
  fold(n, flag, pos, value, out);
  show("strict", out, sizeof out);
  for (int period = 17; period < 20000; period *= 7) {
    for (int i = 0; i < n; i++)
      flag[i] = i % period == period - 1;
    for (int pass = 0; pass < 4; pass++)
      fold(n, flag, pos, value, out);
    show("plateaus", out, sizeof out);
  }
  return 0;
}
