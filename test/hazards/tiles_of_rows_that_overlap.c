// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Tiles make all updates of a few columns before those of the next. That changes an element's order
// of updates if rows overlap in part, as they do where the pitch is less than their length.
#include "Inputs/hazard.h"

enum { ROWS = 600, WIDTH = 37 };
static int ptr[ROWS + 1], col[8 * ROWS];
static double x[ROWS * WIDTH];

KERNEL void spread(int n, long width, long pitch, const int *ptr, const int *col,
                   const double *restrict x, double *restrict y) {
  // CHECK: overlap.c:[[@LINE+2]]:3: {{.*}}cut into tiles
  // CHECK: overlap.c:[[@LINE+1]]: parallel=
  for (int i = 0; i < n; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      for (long j = 0; j < width; j++)
        y[col[k] * pitch + j] = y[col[k] * pitch + j] * 0.75 + x[i * width + j];
}

SETUP int main(void) {
  static const int pitches[] = {WIDTH + 1, WIDTH, WIDTH - 1, 1, 0, -1, -WIDTH};
  row_pointers(ptr, ROWS, 0, 8);
  for (int i = 0; i < ROWS; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      col[k] = i + rnd(3);
  random_reals(x, ROWS * WIDTH);
  for (int call = 0; call < 7; call++) {
    int pitch = pitches[call], reach = (ROWS + 1) * abs(pitch);
    double *y = fenced((reach + WIDTH) * sizeof *y);
    spread(ROWS, WIDTH, pitch, ptr, col, x, pitch < 0 ? y + reach : y);
    show("y", y, (reach + WIDTH) * sizeof *y);
  }
  return 0;
}
