/* Transposes a matrix in compressed sparse rows. It is n by n, with a mean of 12 entries a row,
   scattered over a band 20000 wide. */
#include "../common/matrix.h"

void transpose(int rows, int cols, const int *ptr, const int *col, const double *val, int *t_ptr,
               int *t_col, double *t_val);
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  Matrix a = options.matrix ? file_matrix(options.matrix)
                            : random_matrix(option(&options, "n", 2000, 250000), 12, 20000);
  int repeat = repeat_option(&options, entries(a), 4e7);
  Matrix t = {a.cols, a.rows, OUTPUT(int, a.cols + 1), OUTPUT(int, entries(a)),
              OUTPUT(double, entries(a))};

  double start = now();
  for (int r = 0; r < repeat; r++)
    transpose(a.rows, a.cols, a.ptr, a.col, a.val, t.ptr, t.col, t.val);
  report_time(now() - start, repeat * (matrix_bytes(a) + matrix_bytes(t) + 4.0 * entries(a)), 0);

  Matrix back = transposed(t);
  bool sorted = true;
  for (int i = 0; i < t.rows; i++)
    for (int j = t.ptr[i] + 1; j < t.ptr[i + 1]; j++)
      sorted &= t.col[j - 1] < t.col[j];
  report_matrix(t);
  REPORT_HASH(t.ptr, t.rows + 1);
  REPORT_HASH(t.col, entries(t));
  REPORT_HASH(t.val, entries(t));
  check("rows are sorted", sorted);
  check("transposing again gives A", !memcmp(back.ptr, a.ptr, (a.rows + 1) * sizeof *a.ptr) &&
                                         !memcmp(back.col, a.col, entries(a) * sizeof *a.col) &&
                                         !memcmp(back.val, a.val, entries(a) * sizeof *a.val));
}
