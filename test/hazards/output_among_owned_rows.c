// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// The output lies between rows that own their storage, and then one row is part of the output.
#include "Inputs/hazard.h"

static double heap[5 * N], *row[N];

KERNEL void sums(int n, int width, double *const *row, double *y) {
  // CHECK: .c:[[@LINE+1]]: parallel={{[1-9]}}
  for (int r = 0; r < n; r++)
    for (int k = 0; k < width; k++)
      y[r] += row[r][k];
}

SETUP static void run(int at, double *place) {
  random_reals(heap, 5 * N);
  for (int r = 0; r < N; r++)
    row[r] = heap + 2 * r + (r < N / 2 ? 0 : 3 * N);
  row[at] = place;
  sums(N, 2, row, heap + 2 * N);
  SHOW(heap);
}

SETUP int main(void) {
  run(0, heap + 2 * N - 2);
  run(0, heap + 3 * N);
  EACH_PLACE(at) {
    run(at, heap + 2 * N - 1);
    run(at, heap + 3 * N - 1);
    run(at, heap + 2 * N + N / 2 - 1);
  }
  return 0;
}
