#include "kernel.h"

static inline void relax_row(int i, const Matrix *A, const double *diagonal, const double *b,
                             double *x) {
  double sum = b[i];
  for (int j = A->ptr[i]; j < A->ptr[i + 1]; j++)
    sum -= A->val[j] * x[A->col[j]];
  x[i] += sum / diagonal[i];
}

void symgs(const Matrix *A, const double *diagonal, const double *b, double *x) {
  for (int i = 0; i < A->rows; i++)
    relax_row(i, A, diagonal, b, x);
  for (int i = A->rows - 1; i >= 0; i--)
    relax_row(i, A, diagonal, b, x);
}

#ifdef _OPENMP
void symgs_by_levels(const Levels *levels, const Matrix *A, const double *diagonal, const double *b,
                     double *x) {
  if (!levels_are_wide(levels)) {
    symgs(A, diagonal, b, x);
    return;
  }
#pragma omp parallel
  for (int step = 0; step < 2 * levels->count; step++) {
    int l = step < levels->count ? step : 2 * levels->count - 1 - step;
#pragma omp for schedule(static)
    for (int k = levels->start[l]; k < levels->start[l + 1]; k++)
      relax_row(levels->row[k], A, diagonal, b, x);
  }
}
#endif
