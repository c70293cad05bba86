// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The loop reads a thread-local gain table. Only the calling thread's copy is
// changed; any other thread would see the initial values.
#include "../Inputs/support.h"

enum { N = 500000 };
static volatile int size = N;
static int idx[N];
static float x[N], y[N];
_Thread_local float gain[4] = {1, 1, 1, 1};

KERNEL void amplify(int n, const int *idx, const float *x, float *restrict y) {
  for (int i = 0; i < n; i++)
    y[i] = gain[idx[i] & 3] * x[idx[i]];
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++) {
    idx[i] = rnd(n);
    x[i] = (float)rnd(1000);
  }
  amplify(n, idx, x, y);
  show("initial", y, sizeof y);
  for (int g = 0; g < 4; g++) {
    gain[g] = 2.5f + (float)g;
    amplify(n, idx, x, y);
    show("changed", y, sizeof y);
  }
  return 0;
}
