// RUN: %same -O2 %s | %verdicts %s
// The loops next door to a sparse kernel, with no index array.
#include "Inputs/data.h"
#include <math.h>

KERNEL void axpy(int n, double a, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    y[i] += a * x[i];
}

KERNEL void scale(int n, double a, double *y) {
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    y[i] *= a;
}

KERNEL void weighted_sum(int n, double a, const double *x, double c, const double *y, double *w) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    w[i] = a * x[i] + c * y[i];
}

KERNEL void two_updates(int n, double a, const double *p, const double *q, double *x, double *r) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++) {
    x[i] += a * p[i];
    r[i] -= a * q[i];
  }
}

KERNEL void strided_axpy(int n, double a, const double *x, int incx, double *y, int incy) {
  // EXPECT: Guarded
  for (int i = 0, ix = 0, iy = 0; i < n; i++, ix += incx, iy += incy)
    y[iy] += a * x[ix];
}

KERNEL void stencil(int height, int width, const double *u, double *next) {
  // EXPECT: Guarded
  for (int i = 1; i < height - 1; i++)
    for (int j = 1; j < width - 1; j++)
      next[i * width + j] = 0.25 * (u[(i - 1) * width + j] + u[(i + 1) * width + j] +
                                    u[i * width + j - 1] + u[i * width + j + 1]);
}

KERNEL void matrix_vector(int n, int m, const double *a, const double *x, double *restrict y) {
  // EXPECT: Proved
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < m; j++)
      sum += a[i * m + j] * x[j];
    y[i] = sum;
  }
}

KERNEL void matrix_product(int n, const double *a, const double *b, double *c) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void transpose(int n, int m, const double *a, double *t) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      t[j * n + i] = a[i * m + j];
}

// The sum keeps its order, and the work that feeds it is shared.
KERNEL double product_and_dot(int n, const int *ptr, const int *col, const double *val,
                              const double *p, double *q) {
  double dot = 0;
  // EXPECT: Guarded|Scheduled
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += val[k] * p[col[k]];
    q[r] = sum;
    dot += sum * p[r];
  }
  return dot;
}

KERNEL double log_likelihood(int n, const double *x) {
  double sum = 0;
  // EXPECT: Guarded|Scheduled
  for (int i = 0; i < n; i++)
    sum += log(1 + exp(-x[i]));
  return sum;
}

SETUP int main(void) {
  make_inputs();
  RUN(axpy(N, 0.3, x, y));
  RUN(scale(N, 0.3, y));
  RUN(weighted_sum(N, 0.3, x, 0.7, b, y), weighted_sum(N, 0.3, x, 0.7, z, z));
  RUN(two_updates(N, 0.3, x, b, y, z));
  RUN(strided_axpy(N, 0.3, x, 2, y, 3));
  RUN(stencil(100, 50, x, y));
  RUN(matrix_vector(N, DEPTH, b, x, y));
  RUN(matrix_product(30, x, b, y));
  RUN(transpose(N, DEPTH, x, y));
  PRINT(product_and_dot(N, ptr, col, val, x, y));
  PRINT(log_likelihood(N, x));
  return 0;
}
