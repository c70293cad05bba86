// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Two rows of a matrix never meet in different iterations, but do in the same one if they are the
// same row. A value read from one may then have just been written to the other.
#include "Inputs/hazard.h"

static int a[4][N], out[N], to[N];
static double m[4][N], y[N];

KERNEL void totals(long r, long s) {
  int *written = a[r], *read = a[s], total = 0;
  for (int i = 0; i < N; i++) {
    written[i] = i % 7;
    total += read[i];
    out[i] = total;
  }
}

KERNEL void scatter(long r, long s) {
  double *written = m[r], *read = m[s];
  for (int i = 0; i < N; i++) {
    written[i] = i * 0.37;
    y[to[i]] += read[i];
  }
}

SETUP int main(void) {
  random_keys(to, N, N);
  for (int s = 0; s < 2; s++) {
    totals(1 - s, 2 - 2 * s);
    SHOW(out);
    scatter(1 - s, 2 - 2 * s);
    SHOW(y);
  }
  return 0;
}
