// RUN: %same -O2 %s | %verdicts %s
// Scatters with repeated indices: each element's updates keep their order.
#include "Inputs/data.h"

KERNEL void scatter_add(int n, const int *bin, const double *x, double *y) {
  // EXPECT: Scheduled
  for (int i = 0; i < n; i++)
    y[bin[i]] += x[i];
}

KERNEL void transposed_product(int n, const int *ptr, const int *col, const double *val,
                               const double *x, double *y) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      y[col[k]] += val[k] * x[r];
}

KERNEL void coordinate_product(int entries, const int *row, const int *col, const double *val,
                               const double *x, double *y) {
  // EXPECT: Scheduled
  for (int k = 0; k < entries; k++)
    y[row[k]] += val[k] * x[col[k]];
}

KERNEL void sum_scatter(int elements, const int *node, const double *u, double *force) {
  // EXPECT: Scheduled
  for (int e = 0; e < elements; e++) {
    double mean = 0;
    for (int k = 0; k < 4; k++)
      mean += 0.25 * u[node[4 * e + k]];
    for (int k = 0; k < 4; k++)
      force[node[4 * e + k]] += mean - u[node[4 * e + k]];
  }
}

KERNEL void assemble(int elements, int m, const int *slot, const double *local, double *val) {
  // EXPECT: Scheduled
  for (int e = 0; e < elements; e++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < m; j++)
        val[slot[(e * m + i) * m + j]] += local[e * m + i] * local[e * m + j];
}

KERNEL void edge_fluxes(int edges, const int *left, const int *right, const double *u,
                        double *residual) {
  // EXPECT: Scheduled
  for (int e = 0; e < edges; e++) {
    double flux = 0.3 * (u[right[e]] - u[left[e]]);
    residual[left[e]] += flux;
    residual[right[e]] -= flux;
  }
}

KERNEL void half_neighbour_list(int n, const int *ptr, const int *neighbour, const double *x,
                                double *force) {
  // EXPECT: Scheduled
  for (int i = 0; i < n; i++) {
    double own = 0;
    for (int k = ptr[i] + 1; k < ptr[i + 1]; k++) {
      double d = x[i] - x[neighbour[k]];
      if (d * d < 0.2) {
        own += d / (1 + d * d);
        force[neighbour[k]] -= d / (1 + d * d);
      }
    }
    force[i] += own;
  }
}

KERNEL void symmetric_several_vectors(int n, int m, const int *ptr, const int *col,
                                      const double *val, const double *x, double *y) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      for (int v = 0; v < m; v++) {
        y[r * m + v] += val[k] * x[col[k] * m + v];
        if (col[k] != r)
          y[col[k] * m + v] += val[k] * x[r * m + v];
      }
}

KERNEL void deposit_charge(int n, double cells, const double *position, double *density) {
  // EXPECT: Scheduled
  for (int p = 0; p < n; p++) {
    int cell = (int)(position[p] * cells);
    double part = position[p] * cells - cell;
    density[cell] += 1 - part;
    density[cell + 1] += part;
  }
}

KERNEL void least_per_bin(int n, const int *bin, const double *x, double *least) {
  // EXPECT: Scheduled
  // MISSED: Guarded: checks that the array at 97:21 does not overlap the array at 96:9, the array
  // at 96:22 is injective; indirect accesses are prefetched
  for (int i = 0; i < n; i++)
    if (x[i] < least[bin[i]])
      least[bin[i]] = x[i];
}

KERNEL void last_row_of_column(int n, const int *ptr, const int *col, int *last) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      last[col[k]] = r;
}

SETUP int main(void) {
  make_inputs();
  RUN(scatter_add(4 * N, any, x, y));
  RUN(transposed_product(N, ptr, col, val, x, y));
  RUN(coordinate_product(ptr[N], any, col, val, x, y));
  RUN(sum_scatter(N, col, x, y));
  RUN(assemble(N / 2, 3, col, x, y));
  RUN(edge_fluxes(N, perm, any, x, y));
  RUN(half_neighbour_list(N, tri_ptr, tri_idx, x, y));
  RUN(symmetric_several_vectors(N, DEPTH, tri_ptr, tri_idx, val, x, y));
  RUN(deposit_charge(N, 500, x, y));
  RUN(least_per_bin(4 * N, any, x, y));
  RUN(last_row_of_column(N, ptr, col, iy));
  return 0;
}
