// RUN: %same -O2 %s | %verdicts %s
// Gathers and injective scatters in their plainest form.
#include "Inputs/data.h"

KERNEL void gather(int n, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    y[i] = x[idx[i]];
}

KERNEL void gather_restrict(int n, const int *idx, const double *x, double *restrict y) {
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[idx[i]];
}

KERNEL void invert(int n, const int *perm, int *inverse) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    inverse[perm[i]] = i;
}

KERNEL void csr_product(int n, const int *ptr, const int *col, const double *val, const double *x,
                        double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    y[r] = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      y[r] += val[k] * x[col[k]];
  }
}

KERNEL void scale_in_place(int n, const int *ptr, const int *col, const double *d, double *val) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      val[k] *= d[r] * d[col[k]];
}

KERNEL void ellpack_product(int n, int width, const int *col, const double *val, const double *x,
                            double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = 0; k < width; k++)
      y[r] += val[k * n + r] * x[col[k * n + r]];
}

KERNEL void several_vectors(int n, int m, const int *ptr, const int *col, const double *val,
                            const double *x, double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int v = 0; v < m; v++)
        y[r * m + v] += val[k] * x[col[k] * m + v];
}

KERNEL void block_product(int n, const int *ptr, const int *col, const double *blocks,
                          const double *x, double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
          y[3 * r + i] += blocks[9 * k + 3 * i + j] * x[3 * col[k] + j];
}

KERNEL void composed(int n, const int *outer, const int *inner, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    y[outer[inner[i]]] *= i;
}

KERNEL void permuted_rows(int n, const int *perm, const int *ptr, double *val) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    for (int k = ptr[perm[i]]; k < ptr[perm[i] + 1]; k++)
      val[k] += i;
}

KERNEL void start_and_length(int n, const int *start, const int *len, double *val) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = 0; k < len[r]; k++)
      val[start[r] + k] *= r + k;
}

// One colour of a red-black sweep reads only the other.
KERNEL void one_colour(int n, const int *members, const int *neighbour, double *u) {
  // EXPECT: Guarded|Scheduled
  for (int i = 0; i < n; i++)
    u[members[i]] += 0.5 * u[2 * (neighbour[i] / 2)];
}

KERNEL void swap_pairs(int n, const int *pair, double *y) {
  // EXPECT: Guarded
  // MISSED: never ran on threads; Guarded: checks that no two iterations share an element of the
  // array at 98:20
  for (int i = 0; i < n; i++) {
    double first = y[pair[2 * i]];
    y[pair[2 * i]] = y[pair[2 * i + 1]];
    y[pair[2 * i + 1]] = first;
  }
}

SETUP int main(void) {
  make_inputs();
  RUN(gather(N, any, x, y));
  RUN(gather_restrict(N, any, x, y));
  RUN(invert(N, perm, iy));
  RUN(csr_product(N, ptr, col, val, x, y));
  RUN(scale_in_place(N, ptr, col, x, y));
  RUN(ellpack_product(N, 5, any, b, x, y));
  RUN(several_vectors(N, DEPTH, ptr, col, val, x, y));
  RUN(block_product(N / 6, ptr, col, b, x, y));
  RUN(composed(N / 2, perm, rows, y));
  RUN(permuted_rows(N, perm, ptr, y));
  RUN(start_and_length(N, ptr, len, y));
  RUN(one_colour(N / 2, rows, any, y));
  RUN(swap_pairs(N / 2, perm, y));
  return 0;
}
