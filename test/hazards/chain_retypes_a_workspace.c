// RUN: %same -O2 %s
// One loop's workspace is the next loop's, with another type (C11 6.5p6).
#include "Inputs/hazard.h"

enum { COUNT = 16 * N };

KERNEL void gather(int n, const int *restrict idx, double *restrict y, const double *old,
                   float *new) {
  for (int i = 0; i < n; i++)
    y[i] = old[idx[i]];
  for (int i = 0; i < n; i++)
    new[i] = y[i] * 3;
}

KERNEL void rows(int n, long m, double *restrict y, const double *old, float *new) {
  for (int i = 0; i < n; i++)
    y[i] = old[i * m] + old[i * m + 1];
  for (int i = 0; i < n; i++)
    new[n - 1 - i] = y[i] * 3;
}

SETUP int main(int argc, char **argv) {
  static int idx[COUNT];
  static double y[COUNT];
  void *work = malloc(2 * COUNT * sizeof(double));
  permutation(idx, COUNT);
  for (int call = 0; call < 4; call++) {
    random_reals(work, 2 * COUNT);
    gather(COUNT, idx, y, work, work);
    show("gather", y, sizeof y);
    random_reals(work, 2 * COUNT);
    rows(COUNT, 1, y, work, work);
    show("rows", y, sizeof y);
  }
  return 0;
}
