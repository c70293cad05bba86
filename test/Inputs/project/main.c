// Calls spmv, and compares the result with a loop that no optimiser touches.
#include "spmv.h"
#include <stdio.h>

enum { ROWS = 4000, WIDTH = 5 };
static int ptr[ROWS + 1], col[ROWS * WIDTH];
static double val[ROWS * WIDTH], x[ROWS], y[ROWS];
// Hides the size from link-time optimisation.
static volatile int rows = ROWS;

__attribute__((noinline, optnone)) static void fill(void) {
  for (int r = 0; r < ROWS; r++) {
    x[r] = 1.0 / (r + 1);
    ptr[r + 1] = ptr[r] + 1 + r % WIDTH;
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      col[k] = k * 7 % ROWS;
      val[k] = k % 13;
    }
  }
}

__attribute__((noinline, optnone)) static int wrong_rows(void) {
  int wrong = 0;
  for (int r = 0; r < ROWS; r++) {
    double expected = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      expected += val[k] * x[col[k]];
    wrong += y[r] != expected;
  }
  return wrong;
}

int main(void) {
  fill();
  spmv(rows, ptr, col, val, x, y);
  int wrong = wrong_rows();
  puts(wrong ? "different bits" : "same bits");
  return wrong != 0;
}
