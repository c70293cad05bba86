// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The arrays have inaccessible or read-only pages that the loop never touches: under rows that are
// not listed, past a sentinel or an early exit, between strided entries, and just past the end.
#include "Inputs/hazard.h"

enum { PER_PAGE = PAGE / sizeof(int) };
static int ptr[N + 1], rows[N];
static double x[N], y[N];

KERNEL void listed_rows(int n, const int *rows, const int *ptr, const int *col, const double *x,
                        double *y) {
  for (int i = 0; i < n; i++)
    for (int k = ptr[rows[i]]; k < ptr[rows[i] + 1]; k++)
      y[rows[i]] += x[col[k]];
}

KERNEL void rows_cut_short(int n, const int *ptr, const int *col, const double *x, double *y) {
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      if (col[k] < 0)
        break;
      y[r] += x[col[k]];
    }
}

KERNEL int until_sentinel(int n, const int *idx, double *y) {
  int i = 0;
  for (; i < n && idx[i] >= 0; i++)
    y[idx[i]] += i;
  return i;
}

KERNEL void strided(int n, int stride, const int *idx, double *y) {
  for (int i = 0; i < n; i++)
    y[idx[i * stride]] += i;
}

KERNEL void two_levels(int n, const int *rows, const int *map, double *y) {
  for (int i = 0; i < n; i++)
    y[map[rows[i]]] = 0.5 * y[map[rows[i]]] + i;
}

KERNEL void count(int n, const int *key, int *counts) {
  for (int i = 0; i < n; i++)
    counts[key[i]]++;
}

SETUP int main(void) {
  int *col = fenced(N * sizeof(int)), *hole = col + N / 2, listed = 0;
  random_reals(x, N);
  permutation(col, N);
  row_pointers(ptr, N, 1, 1);
  rows_cut_short(N, ptr, col, x, y);
  for (int r = 0; r < N; r++)
    if (r < N / 2 || r >= N / 2 + PER_PAGE)
      rows[listed++] = r;
  protect(hole, PAGE, PROT_NONE);
  listed_rows(listed, rows, ptr, col, x, y);
  two_levels(listed, rows, col, y);
  strided(3, 4 * PER_PAGE, col, y);
  SHOW(y);

  hole[-1] = -1;
  printf("%d\n", until_sentinel(N, col, y));
  for (int r = N / 2; r <= N - PER_PAGE; r++)
    ptr[r] += PER_PAGE;
  rows_cut_short(N - PER_PAGE, ptr, col, x, y);
  SHOW(y);

  // Private counters may not be merged into bins that no key names.
  count(listed, rows, col);
  protect(hole, PAGE, PROT_READ);
  count(listed, rows, col);
  show("counts", col, N * sizeof(int));
  return 0;
}
