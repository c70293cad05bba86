#include "kernel.h"

void spmv(const Matrix *A, const double *x, double *y) {
#pragma omp parallel for schedule(static) if (entries(*A) > 8000)
  for (int i = 0; i < A->rows; i++) {
    double sum = 0;
    for (int j = A->ptr[i]; j < A->ptr[i + 1]; j++)
      sum += A->val[j] * x[A->col[j]];
    y[i] = sum;
  }
}

double dot(int n, const double *x, const double *y) {
  double sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum) if (parallel : n > 8000)
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

void axpy(int n, double alpha, const double *x, double *y) {
#pragma omp parallel for schedule(static) if (n > 8000)
  for (int i = 0; i < n; i++)
    y[i] += alpha * x[i];
}

void xpby(int n, const double *x, double beta, double *y) {
#pragma omp parallel for schedule(static) if (n > 8000)
  for (int i = 0; i < n; i++)
    y[i] = x[i] + beta * y[i];
}

void precondition(int n, const double *diagonal, const double *r, double *z) {
#pragma omp parallel for schedule(static) if (n > 8000)
  for (int i = 0; i < n; i++)
    z[i] = r[i] / diagonal[i];
}
