// RUN: %same -O2 %s | FileCheck %s
// The cursors must be counted before it is known where the new indices go. In the second call they
// go over row pointers that are rubbish until then.
#include "Inputs/hazard.h"

enum { ROWS = 600 };
static int ptr[ROWS + 1], col[8 * ROWS], next[ROWS], t_col[8 * ROWS];
static double val[8 * ROWS], t_val[8 * ROWS];

__attribute__((weak)) void scatter(int rows, const int *ptr, const int *col, const double *val,
                                   int *next, int *t_col, double *t_val) {
  // CHECK: rows.c:[[@LINE+1]]: parallel=1 serial=1
  for (int i = 0; i < rows; i++)
    for (int j = ptr[i]; j < ptr[i + 1]; j++) {
      int at = next[col[j]]++;
      t_col[at] = i;
      t_val[at] = val[j];
    }
}

SETUP int main(void) {
  row_pointers(ptr, ROWS, 1, 7);
  random_keys(col, 8 * ROWS, ROWS);
  random_reals(val, 8 * ROWS);
  for (int c = 0, start = 0; c < ROWS; c++) {
    next[c] = start;
    for (int j = 0; j < ptr[ROWS]; j++)
      start += col[j] == c;
  }
  scatter(ROWS, ptr, col, val, next, t_col, t_val);
  SHOW(t_col);
  SHOW(t_val);

  // Row 0's only entry sets the last pointer to 0, which leaves every other row empty.
  for (int i = 1; i < ROWS; i++)
    ptr[i] = 1;
  ptr[ROWS] = 1 << 30;
  next[col[0]] = ROWS;
  scatter(ROWS, ptr, col, val, next, ptr, t_val);
  SHOW(ptr);
  return 0;
}
