// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// An element that was kept from the iteration before is loaded afresh. Its address must then move
// on from lane to lane, and within a group of steps of the inner loop.
#include "Inputs/hazard.h"

enum { DEPTH = 12, ROWS = N / DEPTH };
static double a[N], v[DEPTH + 1], h[ROWS + 1], y[ROWS];

KERNEL void across(int n, int d, const double *restrict a, const double *restrict v,
                   const double *restrict h, double *restrict y) {
  double left = h[0];
  for (long i = 0; i < n; i++) {
    double sum = 0, right = h[i + 1];
    for (long k = 0; k < d; k++)
      sum += a[i * d + k] * v[k];
    y[i] = sum * (right - left);
    left = right;
  }
}

KERNEL void along(int n, int d, const double *restrict a, const double *restrict v,
                  double *restrict y) {
  for (long i = 0; i < n; i++) {
    double sum = 0, left = a[i * d];
    for (long k = 0; k < d - 1; k++) {
      double right = a[i * d + k + 1];
      sum += (right - left) * v[k];
      left = right;
    }
    y[i] = sum;
  }
}

SETUP int main(void) {
  random_reals(a, N);
  random_reals(v, DEPTH + 1);
  random_reals(h, ROWS + 1);
  across(ROWS, DEPTH, a, v, h, y);
  SHOW(y);
  along(ROWS, DEPTH, a, v, y);
  SHOW(y);
  return 0;
}
