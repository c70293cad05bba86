// While the indices are known not to change, bands take them from a table of the rows' stencils.
// RUN: %same -g %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// RUN: compass-cc -O2 %s -o %t
// RUN: COMPASS_MODE=force OMP_NUM_THREADS=2 COMPASS_PROFILE=%t.json %t
// RUN: %python %S/Inputs/scratch.py %t.json | FileCheck %s --check-prefix=TABLE
#include "../Inputs/support.h"
#include <compass.h>

enum { N = 9000, MOST = 14 };
static int ptr[N + 1], col[MOST * N];
static long wide[MOST * N];
static double val[MOST * N], x[2 * N + 999], y[N];
static float reals[3][MOST * N];

#define PRODUCT(indices, val, x, y)                                                                \
  for (int i = 0; i < n; i++) {                                                                    \
    __typeof__(*y) sum = y[i] / 2;                                                                 \
    for (int k = ptr[i]; k < ptr[i + 1]; k++)                                                      \
      sum += val[k] * x[indices[k]];                                                               \
    y[i] = sum;                                                                                    \
  }

KERNEL void mesh(int steps, int n) {
  while (steps--)
    // CHECK-DAG: :[[@LINE+3]]:5: {{.*}}rows with one stencil share their indices
    // CHECK-DAG: :[[@LINE+2]]: parallel=6 serial=0
    // TABLE: :[[@LINE+1]]: scratch
    PRODUCT(col, val, x, y)
}

KERNEL void wide_floats(int steps, int n) {
  while (steps--)
    // TABLE: :[[@LINE+1]]: scratch
    PRODUCT(wide, reals[0], reals[1], reals[2])
}

// Each edit ends the table, and the next but one call makes another.
KERNEL void edited(int steps, int n) {
  while (steps--) {
    if (steps % 3 == 0)
      col[ptr[17 * steps + 500] + 1] += 5;
    // TABLE: :[[@LINE+1]]: scratch
    PRODUCT(col, val, x, y)
  }
}

KERNEL void frozen(int n, const int *col){// TABLE: :[[@LINE+1]]: scratch
                                          PRODUCT(col, val, x, y)}

KERNEL void scattered(int steps, int n) {
  while (steps--)
    // TABLE: :[[@LINE+1]]: no scratch
    PRODUCT(col, val, x, y)
}

KERNEL void negative(int steps, int n) {
  while (steps--)
    // TABLE: :[[@LINE+1]]: no scratch
    PRODUCT(col, val, (x + N), y)
}

// Stretches of 37 rows have one length, which may be 0.
SETUP static void diagonals(int first) {
  for (int i = 0; i < N; i++) {
    ptr[i + 1] = ptr[i] + i / 37 % MOST;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      wide[k] = col[k] = first + i + 29 * (k - ptr[i]);
  }
}

SETUP int main(void) {
  random_reals(val, MOST * N);
  random_reals(x, sizeof x / sizeof *x);
  for (int k = 0; k < MOST * N; k++)
    reals[0][k] = val[k], reals[1][k] = x[k % N];
  diagonals(0);
  mesh(6, N);
  SHOW(y);
  wide_floats(6, N);
  SHOW(reals);
  edited(12, N);
  SHOW(y);

  for (int round = 0; round < 2; round++) {
    COMPASS_FREEZE(ptr, N + 1);
    COMPASS_FREEZE(col, MOST * N);
    for (int call = 0; call < 4; call++)
      frozen(N, col);
    COMPASS_THAW(col);
    COMPASS_THAW(ptr);
    diagonals(7);
    SHOW(y);
  }

  random_keys(col, MOST * N, N);
  scattered(4, N);
  SHOW(y);
  diagonals(-3000);
  negative(4, N);
  SHOW(y);
  return 0;
}
