// RUN: %same -O2 %s
// LLVM has noted that the address of `cells` is never stored. A body gets a pointer into it from
// memory all the same, and must not take that for another array.
#include "Inputs/hazard.h"

static double cells[2 * N], x[N], y[N];

KERNEL void update(int n, long shift) {
  double *other = cells + shift;
  for (int i = 0; i < n; i++) {
    cells[i] = x[i];
    other[i] += 1;
    y[i] = cells[i];
  }
}

int main(void) {
  random_reals(x, N);
  for (int call = 0; call < 4; call++) {
    update(opaque(N), opaque(call % 2 * N));
    SHOW(y);
  }
  return 0;
}
