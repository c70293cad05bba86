// RUN: %same -O2 %s | %verdicts %s
// Rows that search or merge sorted lists.
#include "Inputs/data.h"

KERNEL void find_diagonal(int n, const int *ptr, const int *col, int *diag) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    int k = ptr[r];
    while (k < ptr[r + 1] && col[k] != r)
      k++;
    diag[r] = k;
  }
}

KERNEL void transposed_values(int n, const int *ptr, const int *col, const double *val,
                              double *out) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        if (col[j] == r) {
          out[k] = val[j];
          break;
        }
}

KERNEL void row_dots(int n, const int *other, const int *ptr, const int *col, const double *val,
                     double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    double dot = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int j = ptr[other[r]]; j < ptr[other[r] + 1]; j++)
        if (col[j] == col[k])
          dot += val[k] * val[j];
    y[r] = dot;
  }
}

KERNEL long common_neighbours(int n, const int *ptr, const int *col) {
  long common = 0;
  // EXPECT: Proved
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int i = ptr[r], j = ptr[col[k]]; i < ptr[r + 1] && j < ptr[col[k] + 1];) {
        int mine = col[i], theirs = col[j];
        common += mine == theirs;
        i += mine <= theirs;
        j += theirs <= mine;
      }
  return common;
}

KERNEL void row_of_entry(int entries, int n, const int *ptr, int *restrict row) {
  // EXPECT: Proved
  for (int k = 0; k < entries; k++) {
    int low = 0, high = n;
    while (high - low > 1) {
      int middle = (low + high) / 2;
      if (ptr[middle] <= k)
        low = middle;
      else
        high = middle;
    }
    row[k] = low;
  }
}

KERNEL void sort_each_row(int n, const int *ptr, double *val) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r] + 1; k < ptr[r + 1]; k++) {
      double v = val[k];
      int j = k;
      for (; j > ptr[r] && val[j - 1] > v; j--)
        val[j] = val[j - 1];
      val[j] = v;
    }
}

SETUP int main(void) {
  make_inputs();
  RUN(find_diagonal(N, ptr, col, iy));
  RUN(transposed_values(N, ptr, col, val, y));
  RUN(row_dots(N, any, ptr, col, val, y));
  PRINT(common_neighbours(N, ptr, col));
  RUN(row_of_entry(ptr[N], N, ptr, iy));
  RUN(sort_each_row(N, ptr, y));
  return 0;
}
