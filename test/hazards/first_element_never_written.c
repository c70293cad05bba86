// RUN: %same -O2 -flto %s | FileCheck %s
// The rows' ends are numbered from one, and the first row starts at a constant. Element zero was
// never written, so it may seem to equal that constant and then hold something else.
#include "Inputs/hazard.h"

static double x[8 * N], y[N + 1];

KERNEL void sum_rows(long n, const double *x, double *y) {
  int *end = malloc((n + 1) * sizeof *end);
  for (long i = 1; i <= n; i++)
    end[i] = 8 + 4 * i + rand() % 3;
  int begin = 0;
  // CHECK: written.c:[[@LINE+1]]:3:
  for (long i = 1; i <= n; i++) {
    double sum = 0;
    for (int k = begin; k < end[i]; k++)
      sum += x[k];
    y[i] = sum;
    begin = end[i];
  }
  free(end);
}

SETUP int main(void) {
  random_reals(x, 8 * N);
  for (int call = 0; call < 3; call++) {
    int *used = malloc((N + 1) * sizeof *used);
    used[0] = 5;
    free(used);
    sum_rows(N, x, y);
    SHOW(y);
  }
  return 0;
}
