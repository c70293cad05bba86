// A sparse matrix times a vector. It is valid C and C++.
#include "spmv.h"

void spmv(int n, const int *ptr, const int *col, const double *val, const double *x, double *y) {
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += val[k] * x[col[k]];
    y[r] = sum;
  }
}
