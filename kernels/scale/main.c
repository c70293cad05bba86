/* Scales a sparse matrix's rows and columns in place, as equilibration does.
   The matrix is a 27-point operator on an n^3 mesh. */
#include "../common/matrix.h"

void scale(int rows, const int *ptr, const int *col, double *val, const double *left,
           const double *right);
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

/* Factors whose `repeat`th powers are `total`. */
static double *roots(const double *total, int count, int repeat) {
  double *factors = ZEROS(double, count);
  for (int i = 0; i < count; i++)
    factors[i] = pow(total[i], 1.0 / repeat);
  return factors;
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  Matrix a = options.matrix ? file_matrix(options.matrix)
                            : mesh_matrix(cube(option(&options, "n", 10, 64), 27, 1));
  int repeat = repeat_option(&options, entries(a) + 4000, 3.5e8);
  double *row_total = random_vector(1, a.rows), *col_total = random_vector(2, a.cols);
  double *left = roots(row_total, a.rows, repeat), *right = roots(col_total, a.cols, repeat);
  double *before = times(a, col_total);

  double start = now();
  for (int r = 0; r < repeat; r++)
    scale(a.rows, a.ptr, a.col, a.val, left, right);
  report_time(now() - start, repeat * (matrix_bytes(a) + 8.0 * (entries(a) + a.rows + a.cols)),
              2.0 * repeat * entries(a));

  bool scaled = true;
  for (int i = 0; i < a.rows; i++) {
    Sum sum = {0, 0};
    for (int j = a.ptr[i]; j < a.ptr[i + 1]; j++)
      add_term(&sum, a.val[j]);
    scaled &= agrees(sum, row_total[i] * before[i]);
  }
  report_matrix(a);
  REPORT_HASH(a.val, entries(a));
  check("row sums follow the scaling", scaled);
}
