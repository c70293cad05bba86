// RUN: %same -O2 %s | %verdicts %s
// Each iteration depends on a few others, which the index arrays name.
#include "Inputs/data.h"
#include <math.h>

KERNEL void forward_by_rows(int n, const int *ptr, const int *diag, const int *col,
                            const double *val, const double *b, double *x) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++) {
    double sum = b[r];
    for (int k = ptr[r]; k < diag[r]; k++)
      sum -= val[k] * x[col[k]];
    x[r] = sum / val[diag[r]];
  }
}

KERNEL void backward_by_rows(int n, const int *ptr, const int *col, const double *val, double *x) {
  // EXPECT: Scheduled
  for (int r = n - 1; r >= 0; r--) {
    for (int k = ptr[r] + 1; k < ptr[r + 1]; k++)
      x[r] -= val[k] * x[col[k]];
    x[r] /= val[ptr[r]];
  }
}

KERNEL void forward_by_columns(int n, const int *ptr, const int *row, const double *val,
                               double *x) {
  // EXPECT: Scheduled
  for (int c = 0; c < n; c++) {
    x[c] /= val[ptr[c]];
    for (int k = ptr[c] + 1; k < ptr[c + 1]; k++)
      x[row[k]] -= val[k] * x[c];
  }
}

KERNEL void symmetric_gauss_seidel(int n, const int *ptr, const int *diag, const int *col,
                                   const double *val, const double *b, double *x) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++) {
    double sum = b[r];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum -= val[k] * x[col[k]];
    x[r] += sum / val[diag[r]];
  }
  // EXPECT: Scheduled
  for (int r = n - 1; r >= 0; r--) {
    double sum = b[r];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      if (col[k] != r)
        sum -= val[k] * x[col[k]];
    x[r] = sum / val[diag[r]];
  }
}

KERNEL void relax_in_given_order(int n, const int *order, const int *ptr, const int *col,
                                 double *u) {
  // EXPECT: Scheduled
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = ptr[order[i]]; k < ptr[order[i] + 1]; k++)
      sum += u[col[k]];
    u[order[i]] = 0.1 * sum;
  }
}

KERNEL void incomplete_lu(int n, const int *ptr, const int *diag, const int *col, double *val) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < diag[r]; k++) {
      int pivot = col[k];
      val[k] /= val[diag[pivot]];
      for (int j = k + 1; j < ptr[r + 1]; j++)
        for (int p = diag[pivot] + 1; p < ptr[pivot + 1]; p++)
          if (col[p] == col[j])
            val[j] -= val[k] * val[p];
    }
}

KERNEL void incomplete_cholesky(int n, const int *ptr, const int *row, double *val) {
  // EXPECT: Scheduled
  for (int c = 0; c < n; c++) {
    val[ptr[c]] = sqrt(val[ptr[c]]);
    for (int m = ptr[c] + 1; m < ptr[c + 1]; m++)
      val[m] /= val[ptr[c]];
    for (int m = ptr[c] + 1; m < ptr[c + 1]; m++)
      for (int k = ptr[row[m]]; k < ptr[row[m] + 1]; k++)
        for (int l = m; l < ptr[c + 1]; l++)
          if (row[l] == row[k])
            val[k] -= val[m] * val[l];
  }
}

KERNEL void levels(int n, const int *ptr, const int *diag, const int *col, int *level) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++) {
    int deepest = 0;
    for (int k = ptr[r]; k < diag[r]; k++)
      deepest = level[col[k]] > deepest ? level[col[k]] : deepest;
    level[r] = deepest + 1;
  }
}

SETUP int main(void) {
  make_inputs();
  RUN(forward_by_rows(N, ptr, diag, col, val, b, y));
  RUN(backward_by_rows(N, tri_ptr, tri_idx, triangle_values(), y));
  RUN(forward_by_columns(N, tri_ptr, tri_idx, triangle_values(), y));
  RUN(symmetric_gauss_seidel(N, ptr, diag, col, val, b, y));
  RUN(relax_in_given_order(N, perm, ptr, col, y));
  RUN(memcpy(y, val, sizeof val), incomplete_lu(N, ptr, diag, col, y));
  RUN(incomplete_cholesky(N, tri_ptr, tri_idx, triangle_values()));
  RUN(levels(N, ptr, diag, col, iy));
  return 0;
}
