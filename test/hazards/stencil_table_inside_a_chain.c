// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The middle loop of a chain runs its leader but does not wait, as it has a table of stencils. The
// last loop must find that nothing waits for it, whatever the stack held.
#include "Inputs/hazard.h"

enum { WIDTH = 9 };
static int ptr[N + 1], col[WIDTH * N];
static double val[WIDTH * N], x[N + 999], y[N], z[N];

KERNEL void solve(int steps, int n) {
  while (steps--) {
    for (int i = 0; i < n; i++)
      z[i] = y[i] / 3;
    for (int i = 0; i < n; i++) {
      double sum = y[i] / 2;
      for (int k = ptr[i]; k < ptr[i + 1]; k++)
        sum += val[k] * x[col[k]];
      y[i] = sum;
    }
    for (int i = 0; i < n; i++)
      z[i] += y[i] / 3;
  }
}

SETUP static void soil_the_stack(void) {
  volatile char bytes[2 * PAGE];
  for (int at = 0; at < 2 * PAGE; at++)
    bytes[at] = 0x55;
}

SETUP int main(void) {
  random_reals(val, WIDTH * N);
  random_reals(x, N + 999);
  for (int i = 0; i < N; i++) {
    ptr[i + 1] = ptr[i] + WIDTH;
    for (int k = 0; k < WIDTH; k++)
      col[ptr[i] + k] = i + 29 * k;
  }
  soil_the_stack();
  solve(opaque(12), opaque(N));
  SHOW(y);
  SHOW(z);
  return 0;
}
