/* A = diag(left) A diag(right), in place. */
void scale(int rows, const int *ptr, const int *col, double *val, const double *left,
           const double *right) {
#pragma omp parallel for schedule(static) if (ptr[rows] > 8000)
  for (int i = 0; i < rows; i++)
    for (int j = ptr[i]; j < ptr[i + 1]; j++)
      val[j] *= left[i] * right[col[j]];
}
