#include "kernel.h"

/* For each column, the last row that touched it. */
static int *new_marker(int cols) {
  int *marker = ZEROS(int, cols);
  for (int j = 0; j < cols; j++)
    marker[j] = -1;
  return marker;
}

void count_product(const Matrix *A, const Matrix *B, int *ptr) {
  int rows = A->rows;
#pragma omp parallel
  {
    int *marker = new_marker(B->cols);
#pragma omp for schedule(dynamic, 256)
    for (int i = 0; i < rows; i++) {
      int count = 0;
      for (int p = A->ptr[i]; p < A->ptr[i + 1]; p++) {
        int k = A->col[p];
        for (int q = B->ptr[k]; q < B->ptr[k + 1]; q++) {
          int j = B->col[q];
          if (marker[j] != i) {
            marker[j] = i;
            count++;
          }
        }
      }
      ptr[i + 1] = count;
    }
    free(marker);
  }
  ptr[0] = 0;
  for (int i = 0; i < rows; i++)
    ptr[i + 1] += ptr[i];
}

void fill_product(const Matrix *A, const Matrix *B, Matrix *C) {
  int rows = A->rows;
#pragma omp parallel
  {
    int *marker = new_marker(B->cols);
    double *sum = ZEROS(double, B->cols);
#pragma omp for schedule(dynamic, 256)
    for (int i = 0; i < rows; i++) {
      int next = C->ptr[i];
      for (int p = A->ptr[i]; p < A->ptr[i + 1]; p++) {
        int k = A->col[p];
        for (int q = B->ptr[k]; q < B->ptr[k + 1]; q++) {
          int j = B->col[q];
          if (marker[j] != i) {
            marker[j] = i;
            C->col[next++] = j;
            sum[j] = A->val[p] * B->val[q];
          } else {
            sum[j] += A->val[p] * B->val[q];
          }
        }
      }
      for (int p = C->ptr[i]; p < next; p++)
        C->val[p] = sum[C->col[p]];
    }
    free(marker);
    free(sum);
  }
}
