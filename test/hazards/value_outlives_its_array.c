// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A value was loaded from memory that is gone by the time of the loop, which would load it again
// only under a condition that never holds.
#include "Inputs/hazard.h"

static int flag[N], in[N], out[N];

KERNEL void shifted(int n, int *settings, const int *flag, const int *in, int *out) {
  int shift = *settings;
  munmap(settings, PAGE);
  for (int i = 0; i < n; i++) {
    if (flag[i])
      shift = *settings;
    out[i] = in[i] + shift;
  }
}

SETUP int main(void) {
  int *settings = pages(PAGE);
  *settings = 5;
  random_keys(in, N, 100);
  shifted(N, settings, flag, in, out);
  SHOW(out);
  return 0;
}
