/* y += A x, over the listed rows. */
void matvec(int num_rownnz, const int *A_rownnz, const int *A_i, const int *A_j,
            const double *A_data, const double *x_data, double *y_data) {
#pragma omp parallel for schedule(static) if (num_rownnz > 1000)
  for (int i = 0; i < num_rownnz; i++) {
    double tempx = y_data[A_rownnz[i]];
    for (int jj = A_i[A_rownnz[i]]; jj < A_i[A_rownnz[i] + 1]; jj++)
      tempx += A_data[jj] * x_data[A_j[jj]];
    y_data[A_rownnz[i]] = tempx;
  }
}
