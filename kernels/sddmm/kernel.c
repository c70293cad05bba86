/* p = (W H') .* S, on the pattern of S, which is stored by columns. W and H have k columns. */
void sddmm(int n_cols, int k, const int *col_ptr, const int *row_ind, const double *nnz_val,
           const double *W, const double *H, double *p) {
#pragma omp parallel for schedule(dynamic, 64)
  for (int r = 0; r < n_cols; ++r) {
    for (int ind = col_ptr[r]; ind < col_ptr[r + 1]; ++ind) {
      double sm = 0;
      for (int t = 0; t < k; ++t)
        sm += W[r * k + t] * H[row_ind[ind] * k + t];
      p[ind] = sm * nnz_val[ind];
    }
  }
}
