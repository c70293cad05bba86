// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// One thread runs two rows of a solve in step. Either may be skipped, be empty or end first, and
// each must keep all that it carries while the other runs.
#include "Inputs/hazard.h"

enum { SIDE = 96 };
static int ptr[N + 1], col[8 * N], signs[N];
static double b[N], x[N];

KERNEL void solve(int n, const int *ptr, const int *col, const double *b, double *x, int *signs) {
  // CHECK: lengths.c:[[@LINE+1]]: parallel={{.*}}wavefront-pairs
  for (int i = 0; i < n; i++) {
    if (b[i] < 0.004)
      continue;
    double sum = b[i], before = 0;
    int positive = 0;
    for (int k = ptr[i]; k < ptr[i + 1]; k++) {
      double last = sum;
      sum = before / 2 - x[col[k]] / 4;
      before = last;
      positive += sum > 0;
    }
    x[i] = sum + before / 3;
    signs[i] = positive;
  }
}

SETUP int main(void) {
  row_pointers(ptr, N, 0, 8);
  for (int i = 0; i < N; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      col[k] = rnd(2) && i % SIDE ? i - 1 : i < SIDE ? i : i - SIDE;
  for (int call = 0; call < 6; call++) {
    random_reals(b, N);
    solve(N, ptr, col, b, x, signs);
    SHOW(x);
    SHOW(signs);
  }
  return 0;
}
