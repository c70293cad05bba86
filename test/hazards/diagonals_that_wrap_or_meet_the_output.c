// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Rows along diagonals load neighbouring elements as one vector. An index that wraps round is one
// more than the last only in its own type, and a group's last row alone may read the output.
#include "Inputs/hazard.h"

enum { LENGTH = 5, SPAN = 1 << 16 };
static int ptr[N + 1];

#define PRODUCT(name, Index)                                                                       \
  KERNEL void name(int n, const int *ptr, const Index *col, const double *x, double *y) {          \
    for (int i = 0; i < n; i++) {                                                                  \
      double sum = 0;                                                                              \
      for (int k = ptr[i]; k < ptr[i + 1]; k++)                                                    \
        sum += x[col[k]];                                                                          \
      y[i] = sum;                                                                                  \
    }                                                                                              \
  }
// CHECK-DAG: output.c:[[@LINE+1]]:1: {{.*}}along diagonals
PRODUCT(by_signed, int16_t)
// CHECK-DAG: output.c:[[@LINE+1]]:1: {{.*}}along diagonals
PRODUCT(by_unsigned, uint16_t)

SETUP static void diagonals(uint16_t *col, int first) {
  for (int k = 0; k < N * LENGTH; k++)
    col[k] = first + k / LENGTH + k % LENGTH * 3;
}

SETUP int main(void) {
  row_pointers(ptr, N, LENGTH, LENGTH);
  uint16_t *col = fenced(N * LENGTH * sizeof *col);
  double *x = fenced(SPAN * sizeof *x), *y = fenced(N * sizeof *y);
  random_reals(x, SPAN);
  EACH_PLACE(at) {
    diagonals(col, SPAN - at - 2);
    by_unsigned(N, ptr, col, x, y);
    show("unsigned", y, N * sizeof *y);
    diagonals(col, SPAN / 2 - at - 2);
    by_signed(N, ptr, (int16_t *)col, x + SPAN / 2, y);
    show("signed", y, N * sizeof *y);
  }
  diagonals(col, 0);
  for (int shared = 0; shared < 6; shared++) {
    by_unsigned(N, ptr, col, x, x + N + 3 * (LENGTH - 1) - shared);
    show("x", x, SPAN * sizeof *x);
    random_reals(x, SPAN);
  }
  return 0;
}
