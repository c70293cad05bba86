// RUN: %same -O2 %s | FileCheck %s
// Rows in SIMD lanes must not read what a condition skips, nor past the last row's end, nor add
// anything to a sum that stays a negative zero. The last call's rows read what earlier ones write.
#include "Inputs/hazard.h"

static int ptr[N + 1];
static double x[N], y[N];

KERNEL void pull(int n, const int *ptr, const int *col, const double *x, double *y) {
  // CHECK: skip.c:[[@LINE+1]]: parallel={{.*}}ragged
  for (long i = 0; i < n; i++) {
    double sum = -0.0;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      if (col[k] < n) {
        double near = x[col[k]];
        sum += near / (1 + near * near) / (3 + near) / (5 + near);
      }
    y[i] = sum;
  }
}

SETUP int main(void) {
  for (int call = 0; call < 4; call++) {
    row_pointers(ptr, N, call == 1 ? 0 : 2, 5);
    int *col = fenced(ptr[N] * sizeof *col);
    for (int k = 0; k < ptr[N]; k++)
      col[k] = rnd(2) ? rnd(N) : 2000000000;
    random_reals(x, N);
    pull(opaque(N - call), ptr, col, call == 3 ? y : x, y);
    SHOW(y);
  }
  return 0;
}
