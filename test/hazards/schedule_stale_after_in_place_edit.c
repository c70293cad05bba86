// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The same triangular solve runs many times on the same arrays, but a few
// column indices are edited in place, which changes the order rows need.
#include "../Inputs/support.h"

enum { N = 100000, WIDTH = 3 };
static volatile int size = N;
static int ptr[N + 1], col[WIDTH * N];
static double val[WIDTH * N], b[N], x[N];

KERNEL void solve(int n, const int *ptr, const int *col, const double *val, const double *b,
                  double *x) {
  for (int r = 0; r < n; r++) {
    double sum = b[r];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum -= val[k] * x[col[k]];
    x[r] = sum;
  }
}

int main(void) {
  int n = size;
  for (int r = 0; r < n; r++) {
    ptr[r + 1] = ptr[r] + (r < 100 ? 0 : 1 + rnd(WIDTH));
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      col[k] = rnd(r / 2);
      val[k] = (1 + rnd(100)) / 400.0;
    }
  }
  for (int round = 0; round < 16; round++) {
    if (round == 10 || round == 13)
      for (int r = 1000 + round; r < n; r += 4001)
        col[ptr[r]] = r - 1;
    for (int r = 0; r < n; r++)
      b[r] = rnd(1000);
    solve(n, ptr, col, val, b, x);
    show(round < 10 ? "original" : "edited", x, sizeof x);
  }
  return 0;
}
