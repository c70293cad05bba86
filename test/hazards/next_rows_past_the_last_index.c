// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// SIMD lanes load later indices to prefetch the rows that they choose. The indices end at a page's
// end, and the last rows may be empty or fill only some of the lanes.
#include "Inputs/hazard.h"

enum { ROWS = 500, WIDTH = 21 };
static int ptr[ROWS + 1];
static double x[ROWS * WIDTH], out[24 * ROWS];

KERNEL void sample(int n, long width, const int *ptr, const int *col, const double *x,
                   double *restrict out) {
  // CHECK: index.c:[[@LINE+1]]: parallel={{.*}}lanes
  for (int i = 0; i < n; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++) {
      double sum = 0;
      for (long j = 0; j < width; j++)
        sum += x[i * width + j] * x[col[k] * width + j];
      out[k] = sum;
    }
}

SETUP int main(void) {
  random_reals(x, ROWS * WIDTH);
  for (int call = 0; call < 6; call++) {
    row_pointers(ptr, ROWS, call % 2 * 3, 4 + 4 * call);
    if (call >= 4)
      ptr[ROWS] = ptr[ROWS - 1];
    int *col = fenced(ptr[ROWS] * sizeof *col);
    random_keys(col, ptr[ROWS], ROWS);
    sample(ROWS, WIDTH, ptr, col, x, out);
    SHOW(out);
  }
  return 0;
}
