// RUN: %same -O2 %s | %verdicts %s
// Loops that call libm or helpers which stay out of line, and facts that cross functions.
#include "Inputs/data.h"
#include <math.h>

KERNEL void distances(int n, const int *other, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    y[i] = sqrt(x[i] * x[i] + x[other[i]] * x[other[i]]);
}

KERNEL void softmax_rows(int n, const int *ptr, double *val) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += val[k] = exp(val[k]);
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      val[k] /= sum;
  }
}

KERNEL void waves(int n, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    y[idx[i]] = sin(x[i]) * pow(x[i], 1.5) + fmax(log(x[i]), -2);
}

KERNEL static double limiter(double slope) { return slope > 0.1 ? slope / (1 + slope) : 0; }

KERNEL void pure_helper(int n, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    y[i] = limiter(x[idx[i]]);
}

KERNEL static double sparse_dot(int length, const int *col, const double *val, const double *x) {
  double sum = 0;
  for (int k = 0; k < length; k++)
    sum += val[k] * x[col[k]];
  return sum;
}

KERNEL void helper_reads(int n, const int *ptr, const int *col, const double *val, const double *x,
                         double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    y[r] = sparse_dot(ptr[r + 1] - ptr[r], col + ptr[r], val + ptr[r], x);
}

KERNEL static void scale(int length, double factor, double *v) {
  for (int k = 0; k < length; k++)
    v[k] *= factor;
}

KERNEL void helper_writes(int n, const int *ptr, const double *d, double *val) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    scale(ptr[r + 1] - ptr[r], d[r], val + ptr[r]);
}

KERNEL static void rotate(double angle, double *pair) { pair[0] = 1 - angle, pair[1] = angle / 3; }

KERNEL void helper_fills_a_local(int n, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++) {
    double pair[2];
    rotate(x[i], pair);
    y[idx[i]] = pair[0] * y[idx[i]] + pair[1];
  }
}

KERNEL static void number_evenly(int n, int *idx) {
  for (int i = 0; i < n; i++)
    idx[i] = 2 * i;
}

KERNEL void filled_by_callee(int n, int *restrict idx, double *restrict y) {
  number_evenly(n, idx);
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    y[idx[i]] += i;
}

KERNEL static void use_in_callee(int n, const int *idx, double *y) {
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    y[idx[i]] *= i;
}

KERNEL void filled_by_caller(int n, int *restrict idx, double *restrict y) {
  for (int i = 0; i < n; i++)
    idx[i] = n - i;
  use_in_callee(n, idx, y);
}

KERNEL void in_a_time_loop(int steps, int n, const int *idx, double *u, double *next) {
  for (int step = 0; step < steps; step++) {
    // EXPECT: Guarded
    for (int i = 0; i < n; i++)
      next[i] = 0.5 * (u[i] + u[idx[i]]);
    double *old = u;
    u = next, next = old;
  }
}

SETUP int main(void) {
  make_inputs();
  RUN(distances(N, any, x, y));
  RUN(softmax_rows(N, ptr, y));
  RUN(waves(N, perm, x, y));
  RUN(pure_helper(N, any, x, y));
  RUN(helper_reads(N, ptr, col, val, x, y));
  RUN(helper_writes(N, ptr, x, y));
  RUN(helper_fills_a_local(N, perm, x, y));
  RUN(filled_by_callee(N, iy, y));
  RUN(filled_by_caller(N, iy, y));
  RUN(in_a_time_loop(5, N, any, y, z));
  return 0;
}
