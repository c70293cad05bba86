// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The work array takes 5 MB of an 8 MB stack. It is rewritten by every
// iteration, but a second copy does not fit on the same stack.
#include "../Inputs/support.h"

enum { W = 640000, ROWS = 48 };
static volatile int width = W, rows = ROWS;
static int idx[W];
static double x[W], y[ROWS];

KERNEL void project(int n, int m, const int *idx, const double *x, double *y) {
  double work[W];
  for (int r = 0; r < n; r++) {
    for (int k = 0; k < m; k++)
      work[k] = x[k] * (r + 1) + k;
    double sum = 0;
    for (int k = r; k < m; k += 16)
      sum += work[idx[k]];
    y[r] = sum;
  }
  if (n > 0)
    show("work", work, m * sizeof *work);
}

int main(void) {
  int m = width;
  for (int k = 0; k < m; k++) {
    idx[k] = rnd(m);
    x[k] = rnd(1000) / 7.0;
  }
  project(rows, m, idx, x, y);
  show("y", y, sizeof y);
  return 0;
}
