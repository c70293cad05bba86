// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Running totals of 128 bits, which do not fit one word of a record.
#include "Inputs/hazard.h"

static uint64_t in[N], out[N];

KERNEL void running(int n, const uint64_t *restrict in, uint64_t *restrict out) {
  unsigned __int128 total = 0;
  for (int i = 0; i < n; i++) {
    total -= in[i];
    out[i] = total >> 60;
  }
}

KERNEL uint64_t final(int n, const uint64_t *in) {
  unsigned __int128 total = 0;
  for (int i = 0; i < n; i++)
    total -= in[i];
  return total >> 60;
}

SETUP int main(void) {
  for (int i = 0; i < N; i++)
    in[i] = (uint64_t)rnd(1 << 20) << 44;
  running(N, in, out);
  SHOW(out);
  printf("%llx\n", (unsigned long long) final(N, in));
  return 0;
}
