/* Algebraic multigrid's sparse matrix-vector product, which visits only the rows that have entries.
   The matrix is a 7-point operator on an n^3 mesh with about one row in 32 emptied.
   With twice=1 the list names its last row twice, so its rows are no longer independent. */
#include "../common/matrix.h"

void matvec(int num_rownnz, const int *A_rownnz, const int *A_i, const int *A_j,
            const double *A_data, const double *x_data, double *y_data);
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

static bool in_coupled_row(int row, int col) {
  (void)col;
  return row < 64 || random_bits(row) % 32 != 0;
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N twice=1 MATRIX");
  Mesh mesh = cube(option(&options, "n", 12, 88), 7, 1);
  Matrix a = options.matrix ? file_matrix(options.matrix)
                            : select_entries(mesh_matrix(mesh), in_coupled_row);
  int repeat = repeat_option(&options, entries(a), 3e8), twice = option(&options, "twice", 0, 0);
  double *x = random_vector(1, a.cols), *y = ZEROS(double, a.rows);

  int *rownnz = ZEROS(int, a.rows + 1), num_rownnz = 0;
  for (int i = 0; i < a.rows; i++)
    if (a.ptr[i + 1] > a.ptr[i])
      rownnz[num_rownnz++] = i;
  int last_row = rownnz[num_rownnz - 1];

  double start = now();
  if (twice) {
    rownnz[num_rownnz] = last_row;
    for (int r = 0; r < repeat; r++)
      matvec(num_rownnz + 1, rownnz, a.ptr, a.col, a.val, x, y);
  } else {
    for (int r = 0; r < repeat; r++)
      matvec(num_rownnz, rownnz, a.ptr, a.col, a.val, x, y);
  }
  report_time(now() - start, repeat * (matrix_bytes(a) + 8.0 * a.cols + 20.0 * num_rownnz),
              2.0 * repeat * entries(a));

  bool right = true;
  for (int i = 0; i < a.rows; i++)
    right &= agrees(row_times(a, i, x), y[i] / repeat / (twice && i == last_row ? 2 : 1));
  report_matrix(a);
  REPORT_HASH(y, a.rows);
  check("y is repeat * A x", right);
}
