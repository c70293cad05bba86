#include "../common/harness.h"

#ifdef _OPENMP
#include "../common/shares.h"

void transpose(int rows, int cols, const int *ptr, const int *col, const double *val, int *t_ptr,
               int *t_col, double *t_val) {
  int *table = ZEROS(int, (size_t)omp_get_max_threads() * cols);
#pragma omp parallel
  {
    int thread = omp_get_thread_num(), *next = table + (size_t)thread * cols;
    int first = share_start(rows, thread), last = share_start(rows, thread + 1);
    for (int j = ptr[first]; j < ptr[last]; j++)
      next[col[j]]++;
#pragma omp barrier
    counts_to_cursors(cols, table, t_ptr);
    for (int i = first; i < last; i++)
      for (int j = ptr[i]; j < ptr[i + 1]; j++) {
        int at = next[col[j]]++;
        t_col[at] = i;
        t_val[at] = val[j];
      }
  }
  free(table);
}
#else
/* A counting sort of the entries by column, which leaves each new row sorted. */
void transpose(int rows, int cols, const int *ptr, const int *col, const double *val, int *t_ptr,
               int *t_col, double *t_val) {
  int *next = ZEROS(int, cols), count = ptr[rows];
  for (int j = 0; j < count; j++)
    next[col[j]]++;
  t_ptr[0] = 0;
  for (int c = 0; c < cols; c++) {
    t_ptr[c + 1] = t_ptr[c] + next[c];
    next[c] = t_ptr[c];
  }
  for (int i = 0; i < rows; i++)
    for (int j = ptr[i]; j < ptr[i + 1]; j++) {
      int at = next[col[j]]++;
      t_col[at] = i;
      t_val[at] = val[j];
    }
  free(next);
}
#endif
