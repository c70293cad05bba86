// A loop with each of the verdicts Proved, Guarded and Serial. SCALE comes from the flags.
#include <stdio.h>

void permute(int n, int *restrict order, const double *restrict x, double *restrict y) {
  for (int j = 0; j < n; j++)
    order[j] = n - 1 - j;
  for (int i = 0; i < n; i++)
    y[order[i]] = x[i];
}

void scale_rows(int n, const int *ptr, double *val) {
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      val[k] *= SCALE * r;
}

void print_all(int n, const double *x) {
  for (int i = 0; i < n; i++)
    printf("%g\n", x[i]);
}
