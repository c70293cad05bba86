// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Products that need no guard still depend on their table of stencils. Each step loop runs long
// enough to get one, and then changes which indices its rows have.
#include "Inputs/hazard.h"
#include <compass.h>

enum { WIDTH = 9, STEPS = 12 };
static int ptr[N + 1], col[WIDTH * N], other[WIDTH * N];
static double val[WIDTH * N], x[N + 999], y[N];

#define PRODUCT(first, indices, more)                                                              \
  for (int i = first; i < n; i++) {                                                                \
    double sum = y[i] / 2;                                                                         \
    for (int k = ptr[i]; k < ptr[i + 1]; k++)                                                      \
      sum += val[k] * x[indices[k]];                                                               \
    y[i] = sum;                                                                                    \
    more;                                                                                          \
  }

SETUP static void edit(int step) { col[WIDTH * 50 * step + 2] += 3; }

KERNEL void by_a_call(int steps, int n) {
  for (int step = 0; step < steps; step++) {
    if (step % 4 == 3)
      edit(step);
    // CHECK-DAG: :[[@LINE+1]]:5: {{.*}}rows with one stencil share their indices
    PRODUCT(0, col, );
  }
}

KERNEL void by_bytes(int steps, int n, char *bytes) {
  for (int step = 0; step < steps; step++) {
    // CHECK-DAG: :[[@LINE+1]]:5: {{.*}}rows with one stencil share their indices
    PRODUCT(0, col, );
    if (step % 4 == 3)
      bytes[sizeof *col * WIDTH * 77 * step] ^= 1;
  }
}

KERNEL void by_a_parallel_loop(int steps, int n) {
  for (int step = 0; step < steps; step++) {
    if (step % 4 == 3)
      for (int k = 0; k < WIDTH * n; k++)
        col[k] += k % 500 == 0;
    // CHECK-DAG: :[[@LINE+1]]:5: {{.*}}rows with one stencil share their indices
    PRODUCT(0, col, );
  }
}

KERNEL void by_row_pointers(int steps, int n) {
  for (int step = 0; step < steps; step++) {
    if (step % 4 == 3)
      ptr[500 + step]--;
    // CHECK-DAG: :[[@LINE+1]]:5: {{.*}}rows with one stencil share their indices
    PRODUCT(0, col, );
  }
}

// The number of rows stays the same.
KERNEL void by_the_first_row(int steps, int rows) {
  for (int step = 0; step < steps; step++) {
    int first = step / 4, n = first + rows;
    // CHECK-DAG: :[[@LINE+1]]:5: {{.*}}rows with one stencil share their indices
    PRODUCT(first, col, );
  }
}

static inline void relabel(int n, const int *restrict from, int *restrict to) {
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}rows with one stencil share their indices
  PRODUCT(0, from, to[i] = (int)(sum * 1000) % 512);
}

// The loop itself writes the indices, when its arrays change places for so many rows.
KERNEL void by_itself(int steps, int n, int rows, int *first, int *second) {
  for (int step = 0; step < steps; step++) {
    int swaps = step % 4 == 3;
    relabel(swaps ? rows : n, swaps ? second : first, swaps ? first : second);
  }
}

// The indices are frozen, but the row pointers are not.
KERNEL void half_frozen(int n) {
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}rows with one stencil share their indices
  PRODUCT(0, col, );
}

SETUP static void start_afresh(void) {
  SHOW(y);
  for (int i = 0; i < N; i++) {
    ptr[i + 1] = ptr[i] + WIDTH;
    for (int k = 0; k < WIDTH; k++)
      other[ptr[i] + k] = col[ptr[i] + k] = i + 29 * k;
  }
}

SETUP int main(void) {
  random_reals(val, WIDTH * N);
  random_reals(x, N + 999);
  start_afresh();
  by_a_call(STEPS, N);
  start_afresh();
  by_bytes(STEPS, N, (char *)col);
  start_afresh();
  by_a_parallel_loop(STEPS, N);
  start_afresh();
  by_row_pointers(STEPS, N);
  start_afresh();
  by_the_first_row(STEPS, N - STEPS);
  start_afresh();
  by_itself(STEPS, N, N, col, other);
  start_afresh();
  by_itself(STEPS, N, 5, col, other);
  start_afresh();
  COMPASS_FREEZE(col, WIDTH * N);
  for (int step = 0; step < STEPS; step++) {
    ptr[500 + step] -= step % 4 == 3;
    half_frozen(N);
  }
  COMPASS_THAW(col);
  SHOW(y);
  return 0;
}
