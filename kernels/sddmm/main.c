/* Sampled dense-dense matrix product, the core of sparse factor analysis. The sample is n by n,
   with a mean of 32 entries a column, scattered over a band 2000 wide. */
#include "../common/matrix.h"

void sddmm(int n_cols, int k, const int *col_ptr, const int *row_ind, const double *nnz_val,
           const double *W, const double *H, double *p);
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N depth=N repeat=N MATRIX");
  Matrix s = options.matrix ? file_matrix(options.matrix)
                            : random_matrix(option(&options, "n", 200, 20000), 32, 2000);
  int k = option(&options, "depth", 100, 100);
  int repeat = repeat_option(&options, (double)entries(s) * k, 3.8e8);
  double *W = random_vector(3, fits_int((double)s.rows * k));
  double *H = random_vector(4, fits_int((double)s.cols * k)), *p = OUTPUT(double, entries(s));

  double start = now();
  for (int r = 0; r < repeat; r++)
    sddmm(s.rows, k, s.ptr, s.col, s.val, W, H, p);
  report_time(now() - start,
              repeat * (matrix_bytes(s) + 8.0 * entries(s) + 8.0 * k * (s.rows + s.cols)),
              repeat * (2.0 * k + 1) * entries(s));

  bool right = true;
  for (int r = 0; r < s.rows; r++)
    for (int j = s.ptr[r] + r % 8; j < s.ptr[r + 1]; j += 8) {
      Sum sum = {0, 0};
      for (int t = k - 1; t >= 0; t--)
        add_term(&sum, s.val[j] * W[r * k + t] * H[s.col[j] * k + t]);
      right &= agrees(sum, p[j]);
    }
  report_matrix(s);
  REPORT_HASH(p, entries(s));
  check("sampled entries match sums taken backwards", right);
}
