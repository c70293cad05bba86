// RUN: %same -O2 %s | %verdicts %s
// Work arrays and scalars that each iteration writes before it reads.
#include "Inputs/data.h"

double scratch[DEPTH], latest;

KERNEL void declared_inside(int n, int m, const int *node, const double *x, double *y) {
  // EXPECT: Guarded
  for (int e = 0; e < n; e++) {
    double local[DEPTH];
    for (int k = 0; k < m; k++)
      local[k] = x[node[e * m + k]];
    for (int k = 0; k < m; k++)
      y[e] += local[k] * local[m - 1 - k];
  }
}

KERNEL void declared_outside(int n, int m, const int *node, const double *x, double *y) {
  double local[DEPTH];
  // EXPECT: Guarded
  for (int e = 0; e < n; e++) {
    for (int k = 0; k < m; k++)
      local[k] = x[node[e * m + k]] - x[e];
    for (int k = 1; k < m; k++)
      y[e] += local[k] * local[k / 2];
  }
}

KERNEL void on_the_heap(int n, int m, const int *idx, const double *x, double *y) {
  double *work = malloc(m * sizeof *work);
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    for (int k = 0; k < m; k++)
      work[k] = x[idx[r] + k] * r;
    for (int k = m - 1; k >= 0; k--)
      y[r] = 0.5 * y[r] + work[k];
  }
  free(work);
}

KERNEL void last_values_kept(int n, int m, const int *idx, const double *x, double *work,
                             double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    for (int k = 0; k < m; k++)
      work[k] = x[idx[r] + k];
    for (int k = 0; k < m; k++)
      y[r * m + k] = work[m - 1 - k];
  }
}

KERNEL void bounded_by_rows(int n, const int *ptr, const int *col, const double *x, double *work,
                            double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    int length = ptr[r + 1] - ptr[r];
    for (int k = 0; k < length; k++)
      work[k] = x[col[ptr[r] + k]];
    for (int k = 0; k < length; k++)
      y[r] += work[k] * work[length - 1 - k];
  }
}

KERNEL void global_scratch(int n, int m, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    for (int k = 0; k < m; k++)
      scratch[k] = x[idx[r + k]];
    for (int k = 0; k < m; k++)
      y[r] += scratch[k] / scratch[m - 1 - k];
  }
}

KERNEL void cleared_then_counted(int n, const int *ptr, const int *col, const int *label,
                                 int *restrict agree) {
  int votes[64];
  // EXPECT: Proved
  for (int r = 0; r < n; r++) {
    memset(votes, 0, sizeof votes);
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      votes[label[col[k]] & 63]++;
    agree[r] = votes[label[r] & 63];
  }
}

KERNEL void variable_length_array(int n, int m, const int *idx, const double *x, double *y) {
  double running[m];
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    running[0] = x[idx[r]];
    for (int k = 1; k < m; k++)
      running[k] = running[k - 1] + x[idx[r + k]];
    y[r] = running[m / 2] / running[m - 1];
  }
}

KERNEL void global_scalar(int n, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++) {
    latest = x[idx[i]];
    y[i] += latest * latest;
  }
}

SETUP int main(void) {
  make_inputs();
  RUN(declared_inside(N, 8, any, x, y));
  RUN(declared_outside(N, 8, any, x, y));
  RUN(on_the_heap(N, DEPTH, any, x, y));
  RUN(last_values_kept(N, DEPTH, any, x, z, y));
  RUN(bounded_by_rows(N, ptr, col, x, z, y));
  RUN(global_scratch(N, DEPTH, any, x, y), SHOW(scratch));
  RUN(cleared_then_counted(N, ptr, col, key, iy));
  RUN(variable_length_array(N, DEPTH, any, x, y));
  PRINT(global_scalar(N, any, x, y), latest);
  return 0;
}
