#include "kernel.h"

static inline void solve_row(int i, const int *ptr, const int *col, const double *val,
                             const double *b, double *x) {
  double sum = b[i];
  for (int j = ptr[i]; j < ptr[i + 1] - 1; j++)
    sum -= val[j] * x[col[j]];
  x[i] = sum / val[ptr[i + 1] - 1];
}

void solve(int n, const int *ptr, const int *col, const double *val, const double *b, double *x) {
  for (int i = 0; i < n; i++)
    solve_row(i, ptr, col, val, b, x);
}

#ifdef _OPENMP
void solve_by_levels(const Levels *levels, const int *ptr, const int *col, const double *val,
                     const double *b, double *x) {
  if (!levels_are_wide(levels)) {
    solve(levels->start[levels->count], ptr, col, val, b, x);
    return;
  }
#pragma omp parallel
  for (int l = 0; l < levels->count; l++) {
#pragma omp for schedule(static)
    for (int k = levels->start[l]; k < levels->start[l + 1]; k++)
      solve_row(levels->row[k], ptr, col, val, b, x);
  }
}
#endif
