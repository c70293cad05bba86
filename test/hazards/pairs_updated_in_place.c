// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The output is the input, so an iteration reads what it has just written. The iterations are
// independent, but the accesses within one must keep their order.
#include "Inputs/hazard.h"

static float z[2 * N], w[3 * N];

KERNEL void turn(long n, const float *in, float *out) {
  for (long i = 0; i < n; i++) {
    out[2 * i] = in[2 * i] - in[2 * i + 1];
    out[2 * i + 1] = in[2 * i] + in[2 * i + 1];
  }
}

KERNEL void spread(long n, const float *in, float *out) {
  for (long i = 0; i < n; i++) {
    out[3 * i + 1] = in[3 * i] + 1;
    out[3 * i + 2] = in[3 * i + 1] * 3;
    out[3 * i] = in[3 * i + 2] - 5;
  }
}

SETUP int main(void) {
  for (int i = 0; i < 2 * N; i++)
    z[i] = w[i] = rnd(1000);
  turn(N, z, z);
  SHOW(z);
  spread(N, w, w);
  SHOW(w);
  return 0;
}
