// RUN: %same -g -O2 %s | FileCheck %s
// RUN: %same -g -O3 -march=native %s | FileCheck %s
// Lanes load one or two groups of each row at a time. Rows of every length must give the same sums,
// and the last row ends at an inaccessible page.
#include "Inputs/hazard.h"

enum { ROWS = 100, LONGEST = 35 };
static int order[ROWS];

#define PRODUCTS(T)                                                                                \
  KERNEL void product_##T(int n, int m, const T *restrict a, const T *restrict x, T *restrict y) { \
    for (long i = 0; i < n; i++) {                                                                 \
      T sum = 0;                                                                                   \
      for (long j = 0; j < m; j++)                                                                 \
        sum += a[(long)order[i] * m + j] * x[j];                                                   \
      y[i] = sum;                                                                                  \
    }                                                                                              \
  }                                                                                                \
  SETUP static void try_##T(int m) {                                                               \
    T *a = fenced(ROWS * m * sizeof(T)), *x = fenced(m * sizeof(T)), y[ROWS];                      \
    for (int at = 0; at < ROWS * m; at++)                                                          \
      x[at % m] = a[at] = rnd(1000) / 997.0;                                                       \
    for (int call = 0; call < 3; call++) {                                                         \
      product_##T(ROWS - call * m, m, a, x, y);                                                    \
      SHOW(y);                                                                                     \
    }                                                                                              \
  }

// CHECK: :[[@LINE+1]]: parallel={{.*}}lanes
PRODUCTS(double)
// CHECK: :[[@LINE+1]]: parallel={{.*}}lanes
PRODUCTS(float)

SETUP int main(void) {
  permutation(order, ROWS);
  for (int m = 1; m <= LONGEST; m++) {
    try_double(m);
    try_float(m);
  }
  return 0;
}
