// RUN: %same -O2 %s | %verdicts %s
// Examples from the literature on compiling irregular programs.
#include "Inputs/data.h"

struct cell {
  int col;
  double value;
  struct cell *next;
};

KERNEL void linked_rows(int n, struct cell *const *row, const double *x, double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (const struct cell *c = row[r]; c; c = c->next)
      y[r] += c->value * x[c->col];
}

KERNEL void linked_rows_times_dense(int n, int m, struct cell *const *row, double *const *right,
                                    double *const *result) {
  // EXPECT: Guarded
  // MISSED: Scheduled: each thread updates its own elements in order, or blocks wait for those that
  // they depend on; checks that the array at 25:22 does not overlap the array at 25:28, the array
  // at 25:22 does not overlap the array at 25:36
  for (int j = 0; j < m; j++)
    for (int r = 0; r < n; r++) {
      const struct cell *c = row[r];
      while (c != NULL) {
        result[r][j] += c->value * right[c->col][j];
        c = c->next;
      }
    }
}

KERNEL void jagged_diagonals(int diagonals, const int *start, const int *col, const double *val,
                             const double *x, double *y) {
  for (int d = 0; d < diagonals; d++)
    // EXPECT: Guarded
    for (int i = 0; i < start[d + 1] - start[d]; i++)
      y[i] += val[start[d] + i] * x[col[start[d] + i]];
}

KERNEL void last_writer_wins(int n, const int *k, const double *c, double *a) {
  // EXPECT: Scheduled
  for (int i = 1; i < n; i++)
    a[k[i]] = c[i] + 1;
}

KERNEL void two_index_arrays(int n, const int *to, const int *from, double *a) {
  // EXPECT: Scheduled
  // MISSED: never ran on threads; Scheduled: indirect accesses are prefetched
  for (int i = 1; i < n; i++)
    a[to[i]] = a[from[i]] + 1;
}

// Rows can overlap in time, each a little behind the one above.
KERNEL void dense_wavefront(int n, double (*a)[60]) {
  // EXPECT: Scheduled
  // MISSED: Serial: each iteration touches memory that a nearby iteration writes (writes the array
  // at 56:15 at line 56, reads the array at 56:31 at line 56)
  for (int i = 1; i < n; i++)
    for (int j = 1; j < 60; j++)
      a[i][j] = a[i][j - 1] + a[i - 1][j];
}

KERNEL void shortest_path_step(int n, const int *ptr, const int *from, const double *weight,
                               const double *distance, double *next) {
  // EXPECT: Guarded
  for (int v = 0; v < n; v++) {
    double best = distance[v];
    for (int k = ptr[v]; k < ptr[v + 1]; k++)
      if (distance[from[k]] + weight[k] < best)
        best = distance[from[k]] + weight[k];
    next[v] = best;
  }
}

SETUP int main(void) {
  static struct cell cells[NNZ], *row[N];
  static double *right[N], *result[N], grid[60][60];
  const int start[] = {0, N, 2 * N - 100, 2 * N + 300, 2 * N + 500};
  make_inputs();
  for (int r = 0; r < N; r++) {
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      cells[k] = (struct cell){col[k], val[k], row[r]};
      row[r] = &cells[k];
    }
    right[r] = x + DEPTH * r, result[r] = y + DEPTH * r;
  }
  memcpy(grid, x, sizeof grid);
  RUN(linked_rows(N, row, x, y));
  RUN(linked_rows_times_dense(N, DEPTH, row, right, result));
  RUN(jagged_diagonals(4, start, any, val, x, y));
  RUN(last_writer_wins(4 * N, any, x, y));
  RUN(two_index_arrays(N, any, any + N, y));
  RUN(dense_wavefront(60, grid), SHOW(grid));
  RUN(shortest_path_step(N, ptr, col, b, x, y));
  return 0;
}
