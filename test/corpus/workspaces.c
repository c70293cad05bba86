// RUN: %same -O2 %s | %verdicts %s
// Marker and accumulator arrays that each row stamps or resets, as in Gustavson's sparse product.
#include "Inputs/data.h"

enum { PRODUCT = WIDEST * NNZ };

KERNEL void count_product(int n, const int *ptr, const int *col, int *mark, int *count) {
  // EXPECT: Scheduled|Guarded
  for (int r = 0; r < n; r++) {
    int distinct = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        if (mark[col[j]] != r) {
          mark[col[j]] = r;
          distinct++;
        }
    count[r] = distinct;
  }
}

KERNEL void stamp_and_accumulate(int n, const int *ptr, const int *col, const double *val,
                                 const int *start, int *mark, double *sum, int *out_col,
                                 double *out_val) {
  // EXPECT: Scheduled|Guarded
  for (int r = 0; r < n; r++) {
    int end = start[r];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        if (mark[col[j]] != r) {
          mark[col[j]] = r;
          out_col[end++] = col[j];
          sum[col[j]] = val[k] * val[j];
        } else {
          sum[col[j]] += val[k] * val[j];
        }
    for (int p = start[r]; p < end; p++)
      out_val[p] = sum[out_col[p]];
  }
}

KERNEL void position_as_stamp(int n, const int *ptr, const int *col, const double *val,
                              const int *start, int *where, int *out_col, double *out_val) {
  // EXPECT: Scheduled|Guarded
  for (int r = 0; r < n; r++) {
    int end = start[r];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        if (where[col[j]] < start[r]) {
          where[col[j]] = end;
          out_col[end] = col[j];
          out_val[end++] = val[k] * val[j];
        } else {
          out_val[where[col[j]]] += val[k] * val[j];
        }
  }
}

KERNEL void accumulate_and_reset(int n, const int *ptr, const int *col, const double *val,
                                 const int *start, const int *out_col, double *sum,
                                 double *out_val) {
  // EXPECT: Scheduled|Guarded
  for (int r = 0; r < n; r++) {
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        sum[col[j]] += val[k] * val[j];
    for (int p = start[r]; p < start[r + 1]; p++) {
      out_val[p] = sum[out_col[p]];
      sum[out_col[p]] = 0;
    }
  }
}

KERNEL void count_triangles(int n, const int *ptr, const int *col, char *adjacent, int *count) {
  // EXPECT: Scheduled|Guarded
  for (int r = 0; r < n; r++) {
    int found = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      adjacent[col[k]] = 1;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        found += adjacent[col[j]];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      adjacent[col[k]] = 0;
    count[r] = found;
  }
}

SETUP static int *unmarked(void) { return memset(iz, -1, sizeof iz); }

SETUP int main(void) {
  static int start[N + 1], out_col[PRODUCT];
  static double out[PRODUCT];
  make_inputs();
  RUN(count_product(N, ptr, col, unmarked(), iy));
  for (int r = 0; r < N; r++)
    start[r + 1] = start[r] + iy[r];
  RUN(stamp_and_accumulate(N, ptr, col, val, start, unmarked(), z, out_col, out), SHOW(out));
  RUN(position_as_stamp(N, ptr, col, x, start, unmarked(), out_col, out), SHOW(out), SHOW(out_col));
  RUN(accumulate_and_reset(N, ptr, col, b, start, out_col, memset(z, 0, sizeof z), out), SHOW(out));
  RUN(count_triangles(N, ptr, col, (char *)iz, iy));
  return 0;
}
