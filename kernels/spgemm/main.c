/* Gustavson's sparse matrix product A A', in a counting pass and a filling pass. The matrix is a
   7-point operator on an n^3 mesh. */
#include "kernel.h"
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  Matrix a = options.matrix ? file_matrix(options.matrix)
                            : mesh_matrix(cube(option(&options, "n", 10, 50), 7, 1));
  Matrix b = transposed(a), c = {a.rows, b.cols, ZEROS(int, a.rows + 1), NULL, NULL};
  double products = 0;
  for (int p = 0; p < entries(a); p++)
    products += b.ptr[a.col[p] + 1] - b.ptr[a.col[p]];
  int capacity = fits_int(fmin(products, (double)c.rows * c.cols));
  int repeat = repeat_option(&options, products, 8e7);
  c.col = OUTPUT(int, capacity);
  c.val = OUTPUT(double, capacity);

  double start = now();
  for (int r = 0; r < repeat; r++) {
    count_product(&a, &b, c.ptr);
    fill_product(&a, &b, &c);
  }
  report_time(now() - start, repeat * (matrix_bytes(a) + matrix_bytes(b) + matrix_bytes(c)),
              repeat * (2 * products - entries(c)));

  double *x = random_vector(1, c.cols);
  Sum *bx = ZEROS(Sum, b.rows);
  for (int k = 0; k < b.rows; k++)
    bx[k] = row_times(b, k, x);
  bool right = true;
  for (int i = 0; i < a.rows; i++) {
    Sum expected = {0, 0};
    for (int p = a.ptr[i]; p < a.ptr[i + 1]; p++) {
      expected.value += a.val[p] * bx[a.col[p]].value;
      expected.size += fabs(a.val[p]) * bx[a.col[p]].size;
    }
    right &= agrees(expected, row_times(c, i, x).value);
  }
  report_matrix(c);
  REPORT_HASH(c.ptr, c.rows + 1);
  REPORT_HASH(c.col, entries(c));
  REPORT_HASH(c.val, entries(c));
  check("C x is A (B x)", right);
}
