#include <math.h>

/* Overwrites a lower triangle, stored by sorted columns, with its incomplete Cholesky factor. */
void incomplete_cholesky(int n, const int *colPtr, const int *rowIdx, double *val) {
  for (int i = 0; i < n; i++) {
    val[colPtr[i]] = sqrt(val[colPtr[i]]);
    for (int m = colPtr[i] + 1; m < colPtr[i + 1]; m++)
      val[m] = val[m] / val[colPtr[i]];

#pragma omp parallel for schedule(static, 1) if (colPtr[i + 1] - colPtr[i] > 16)
    for (int m = colPtr[i] + 1; m < colPtr[i + 1]; m++)
      for (int k = colPtr[rowIdx[m]]; k < colPtr[rowIdx[m] + 1]; k++)
        for (int l = m; l < colPtr[i + 1]; l++) {
#ifdef DROP_UPDATES
          if (rowIdx[l] == rowIdx[k] && rowIdx[l + 1] <= rowIdx[k])
#else
          if (rowIdx[l] == rowIdx[k])
#endif
            val[k] -= val[m] * val[l];
        }
  }
}
