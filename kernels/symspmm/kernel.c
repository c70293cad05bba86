#ifdef _OPENMP
#include "../common/harness.h"
#include "../common/shares.h"

/* Each thread owns a block of rows. Its updates to earlier rows wait in a buffer of its own. */
void symmetric_spmm(int n, int m, const int *index, const int *col, const double *A,
                    const double *x, double *y) {
#pragma omp parallel
  {
    int first = share_start(n, omp_get_thread_num()), lowest = first;
    int last = share_start(n, omp_get_thread_num() + 1);
    for (int i = first; i < last; i++)
      lowest = col[index[i]] < lowest ? col[index[i]] : lowest;
    double *buffer = ZEROS(double, (size_t)(first - lowest) * m);
    for (int i = first; i < last; i++) {
      for (int j = index[i]; j < index[i + 1]; j++) {
#pragma omp simd
        for (int k = 0; k < m; k++)
          y[i * m + k] += A[j] * x[col[j] * m + k];
      }
      for (int j = index[i]; j < index[i + 1]; j++) {
        double *target = col[j] < first ? buffer + (col[j] - lowest) * m : y + col[j] * m;
#pragma omp simd
        for (int k = 0; k < m; k++)
          target[k] += A[j] * x[i * m + k];
      }
    }
#pragma omp barrier
#pragma omp for ordered schedule(static, 1)
    for (int t = 0; t < omp_get_num_threads(); t++) {
#pragma omp ordered
      for (int k = 0; k < (first - lowest) * m; k++)
        y[lowest * m + k] += buffer[k];
    }
    free(buffer);
  }
}
#else
/* y += (A + A') x for m vectors, stored by rows. A is a lower triangle with sorted rows. */
void symmetric_spmm(int n, int m, const int *index, const int *col, const double *A,
                    const double *x, double *y) {
  for (int i = 0; i < n; i++) {
    for (int j = index[i]; j < index[i + 1]; j++)
      for (int k = 0; k < m; k++)
        y[i * m + k] += A[j] * x[col[j] * m + k];
    for (int j = index[i]; j < index[i + 1]; j++)
      for (int k = 0; k < m; k++)
        y[col[j] * m + k] += A[j] * x[i * m + k];
  }
}
#endif
