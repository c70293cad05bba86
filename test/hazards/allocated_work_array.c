// RUN: %same -O2 %s
// A work array whose size is known only at run time, and of which a far element is read before
// the iteration has written it.
#include "Inputs/hazard.h"

static double x[N], y[N];

KERNEL void smooth(int n, int m, int late, const double *restrict x, double *restrict y) {
  double *work = calloc(m, sizeof *work);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < late; j++)
      work[j] = x[i + j] * x[i];
    double sum = 0;
    for (int j = 0; j < m; j++)
      sum += work[j];
    for (int j = late; j < m; j++)
      work[j] = x[i];
    y[i] = sum;
  }
  free(work);
}

SETUP int main(void) {
  random_reals(x, N);
  smooth(64, 200, 200, x, y);
  SHOW(y);
  smooth(64, 200, 199, x, y);
  SHOW(y);
  return 0;
}
