// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The caller reads the work array after the loop. Each element must hold what its last writer
// left, which may be a row long before the last, or nobody.
#include "Inputs/hazard.h"

enum { W = 32 };
static int len[N], slot[N];
static double x[N + W], y[N], work[W];

KERNEL void ragged(int n, const int *len, const double *x, double *work, double *y) {
  for (int r = 0; r < n; r++) {
    for (int k = 0; k < len[r]; k++)
      work[k] = x[r + k] * r;
    for (int k = len[r] - 1; k >= 0; k--)
      y[r] = 0.5 * y[r] + work[k];
  }
}

KERNEL void some_rows(int n, int w, const int *len, const double *x, double *work, double *y) {
  for (int r = 0; r < n; r++) {
    if (len[r] < 3)
      continue;
    for (int k = 0; k < w; k++)
      work[k] = x[r + k];
    y[r] += work[len[r] - 1];
  }
}

// Private only while slot[r] is below len[r].
KERNEL void read_past_written(int n, const int *len, const int *slot, const double *x, double *work,
                              double *y) {
  for (int r = 0; r < n; r++) {
    for (int k = 0; k < len[r]; k++)
      work[k] = x[r + k];
    y[r] += work[slot[r]];
  }
}

// Private only while the array starts out as each row leaves it.
KERNEL void cleared_after_use(int n, const int *len, const int *slot, const double *x, double *work,
                              double *y) {
  for (int r = 0; r < n; r++) {
    work[slot[r]] += x[r];
    y[r] += work[slot[r]] + work[len[r] - 1];
    work[slot[r]] = 0;
  }
}

SETUP int main(void) {
  random_reals(x, N + W);
  EACH_PLACE(at) {
    for (int r = 0; r < N; r++) {
      len[r] = 1 + rnd(r < at ? 8 : 2);
      slot[r] = rnd(len[r]);
    }
    len[at - 1] = W - 1;
    random_reals(work, W);
    ragged(N, len, x, work, y);
    SHOW(work);
    some_rows(N, W, len, x, work, y);
    SHOW(work);
    slot[at] = place ? W - 2 : 0;
    read_past_written(N, len, slot, x, work, y);
    if (place % 2)
      memset(work, 0, sizeof work);
    cleared_after_use(N, len, slot, x, work, y);
    SHOW(work);
    ragged(N, len, x, y + at / 2, y);
    SHOW(y);
  }
  return 0;
}
