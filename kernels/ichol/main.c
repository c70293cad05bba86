/* Incomplete Cholesky factorisation that finds matching rows by linear search. The matrix is a
   27-point operator on an n^3 mesh with three unknowns a node, as in elasticity.

   -DDROP_UPDATES gives the form in the COMPASS benchmark suite. Its second condition holds only at
   a column's last entry, so it drops most updates, and its result is not the true factor. */
#include "../common/matrix.h"

void incomplete_cholesky(int n, const int *colPtr, const int *rowIdx, double *val);
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

/* Whether column k's entry in row i updates the later columns. */
static bool updates(Matrix columns, int k, int i) {
#ifdef DROP_UPDATES
  return columns.col[columns.ptr[k + 1] - 1] == i;
#else
  return (void)columns, (void)k, (void)i, true;
#endif
}

/* Whether L L' equals A wherever A has an entry. Both are given by columns. */
static bool residual_vanishes(Matrix factor, Matrix original) {
  Matrix l = transposed(factor), a = transposed(original);
  double *row = ZEROS(double, l.rows);
  bool vanishes = true;
  for (int i = 0; i < l.rows; i++) {
    for (int p = l.ptr[i]; p < l.ptr[i + 1]; p++) {
      int j = l.col[p];
      row[j] = l.val[p];
      vanishes &= agrees(row_times(l, j, row), a.val[p]);
      if (!updates(factor, j, i))
        row[j] = 0;
    }
    for (int p = l.ptr[i]; p < l.ptr[i + 1]; p++)
      row[l.col[p]] = 0;
  }
  return vanishes;
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  Mesh mesh = cube(option(&options, "n", 3, 12), 27, 3);
  /* The rows of the upper triangle are the columns of the lower. */
  Matrix a = select_entries(definite_matrix(&options, mesh), in_upper_triangle), l = a;
  l.val = OUTPUT(double, entries(a));
  double comparisons = 0;
  for (int i = 0; i < a.rows; i++)
    for (int m = a.ptr[i] + 1; m < a.ptr[i + 1]; m++)
      comparisons += (double)(a.ptr[a.col[m] + 1] - a.ptr[a.col[m]]) * (a.ptr[i + 1] - m);
  int repeat = repeat_option(&options, comparisons + 20.0 * entries(a), 7e8);

  double start = now();
  for (int r = 0; r < repeat; r++) {
    memcpy(l.val, a.val, entries(a) * sizeof *l.val);
    incomplete_cholesky(l.rows, l.ptr, l.col, l.val);
  }
  double seconds = now() - start, flops = entries(a);

  int *column_of = ZEROS(int, a.rows);
  for (int i = 0; i < a.rows; i++) {
    for (int m = a.ptr[i] + 1; m < a.ptr[i + 1]; m++)
      column_of[a.col[m]] = updates(a, i, a.col[m]) ? i + 1 : 0;
    for (int m = a.ptr[i] + 1; m < a.ptr[i + 1]; m++)
      for (int k = a.ptr[a.col[m]]; k < a.ptr[a.col[m] + 1]; k++)
        flops += 2 * (column_of[a.col[k]] == i + 1);
  }
  report_time(seconds, repeat * (matrix_bytes(a) + 8.0 * entries(a)), repeat * flops);
  report_matrix(a);
  REPORT_HASH(l.val, entries(l));
  check("the residual vanishes on the pattern", residual_vanishes(l, a));
}
