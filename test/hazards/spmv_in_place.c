// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// y = A x is called with y separate from x, equal to x, and overlapping half
// of x on either side, so rows read results of other rows.
#include "../Inputs/support.h"

enum { N = 100000, WIDTH = 5 };
static volatile int size = N;
static int ptr[N + 1], col[WIDTH * N];
static double val[WIDTH * N], pool[3 * N];

KERNEL void spmv(int n, const int *ptr, const int *col, const double *val, const double *x,
                 double *y) {
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += val[k] * x[col[k]];
    y[r] = sum;
  }
}

int main(void) {
  int n = size;
  for (int r = 0; r < n; r++) {
    ptr[r + 1] = ptr[r] + 1 + rnd(WIDTH);
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      col[k] = rnd(n);
      val[k] = (1 + rnd(100)) / 170.0;
    }
  }
  const int offsets[] = {n, 0, n / 2, -n / 2};
  for (int round = 0; round < 16; round++) {
    for (int i = 0; i < 3 * n; i++)
      pool[i] = rnd(1000);
    spmv(n, ptr, col, val, pool + n, pool + n + offsets[round % 4]);
    show(round % 4 == 0 ? "disjoint" : "overlap", pool, sizeof pool);
  }
  return 0;
}
