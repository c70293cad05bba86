// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A forward substitution in which some rows also have an entry above the
// diagonal: they must read that element before its own row overwrites it.
#include "../Inputs/support.h"

enum { N = 100000, WIDTH = 3 };
static volatile int size = N;
static int ptr[N + 1], col[WIDTH * N];
static double val[WIDTH * N], x[N];

KERNEL void solve(int n, const int *ptr, const int *col, const double *val, double *x) {
  for (int r = 0; r < n; r++) {
    double sum = x[r];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum -= val[k] * x[col[k]];
    x[r] = 0.75 * sum;
  }
}

int main(void) {
  int n = size;
  for (int r = 0; r < n; r++) {
    ptr[r + 1] = ptr[r] + (r % 10 == 0 ? 0 : 1 + rnd(WIDTH));
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      col[k] = rnd(r);
      val[k] = (1 + rnd(100)) / 400.0;
    }
    x[r] = 1 + rnd(1000);
  }
  for (int round = 0; round < 16; round++) {
    if (round == 8)
      for (int r = 501; r + 9 < n; r += 5000)
        col[ptr[r + 1] - 1] = r + 9;
    solve(n, ptr, col, val, x);
    show(round < 8 ? "lower" : "above", x, sizeof x);
  }
  return 0;
}
