/* A symmetric matrix, stored as one triangle, times a block of vectors, as in the LOBPCG
   eigensolver. The matrix is a 27-point operator on an n^3 mesh. */
#include "../common/matrix.h"

void symmetric_spmm(int n, int m, const int *index, const int *col, const double *A,
                    const double *x, double *y);
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N vectors=N repeat=N MATRIX");
  Matrix whole = definite_matrix(&options, cube(option(&options, "n", 8, 48), 27, 1));
  int n = whole.rows, m = option(&options, "vectors", 16, 16), size = fits_int((double)n * m);
  double *x = random_vector(1, size), *y = ZEROS(double, size);

  /* For the check: A times one combination of the vectors. */
  double *weight = random_vector(2, m), *combined = ZEROS(double, n);
  Sum *expected = ZEROS(Sum, n);
  for (int i = 0; i < size; i++)
    combined[i / m] += weight[i % m] * x[i];
  for (int i = 0; i < n; i++)
    expected[i] = row_times(whole, i, combined);

  /* The kernel applies every stored entry twice, so the diagonal is halved. */
  Matrix a = select_entries(whole, in_lower_triangle);
  for (int i = 0; i < n; i++)
    a.val[a.ptr[i + 1] - 1] /= 2;
  int repeat = repeat_option(&options, (double)entries(a) * m, 4e8);

  double start = now();
  for (int r = 0; r < repeat; r++)
    symmetric_spmm(n, m, a.ptr, a.col, a.val, x, y);
  report_time(now() - start, repeat * (matrix_bytes(a) + 24.0 * size),
              4.0 * repeat * entries(a) * m);

  bool right = true;
  for (int i = 0; i < n; i++) {
    double found = 0;
    for (int k = 0; k < m; k++)
      found += weight[k] * y[i * m + k];
    right &= agrees(expected[i], found / repeat);
  }
  report_matrix(a);
  REPORT_HASH(y, size);
  check("y matches the product with both triangles", right);
}
