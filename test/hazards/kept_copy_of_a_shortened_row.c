// RUN: %same -O2 %s
// A flag ends each row, so a later load decides how far an earlier one reads. When the last row
// gets shorter and its tail is unmapped, comparing the columns with their kept copy must not fault.
#include "Inputs/hazard.h"

enum { TAIL = PAGE / sizeof(int), ENTRIES = 2 * N + TAIL };
static char ends[ENTRIES];
static double x[N];

KERNEL void sweep(int n, const int *restrict col, const char *restrict ends, double *restrict x) {
  for (int r = 0; r < n; r++) {
    double sum = x[r];
    long k = 2 * r;
    do
      sum += x[col[k]] / 7;
    while (!ends[k++]);
    x[r] = sum / 3;
  }
}

int main(void) {
  int *col = pages(ENTRIES * sizeof *col);
  random_keys(col, ENTRIES, N);
  random_reals(x, N);
  for (int r = 0; r < N - 1; r++)
    ends[2 * r + 1] = 1;
  ends[ENTRIES - 1] = 1;
  void (*volatile run)(int, const int *, const char *, double *) = sweep;
  for (int call = 0; call < 12; call++) {
    if (call == 8) {
      ends[2 * N - 1] = 1;
      protect(col + 2 * N, PAGE, PROT_NONE);
    }
    run(N, col, ends, x);
  }
  SHOW(x);
  return 0;
}
