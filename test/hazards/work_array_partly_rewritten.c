// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Each row rewrites only the first len[r] entries of the work array but reads
// all of them, so short rows see values left by earlier rows.
#include "../Inputs/support.h"

enum { N = 100000, W = 12 };
static volatile int size = N;
static int len[N], first[N];
static double x[N + W], y[N];

KERNEL void filter(int n, const int *len, const int *first, const double *x, double *y) {
  double work[W] = {0};
  for (int r = 0; r < n; r++) {
    for (int k = 0; k < len[r]; k++)
      work[k] = x[first[r] + k];
    double sum = 0;
    for (int k = 0; k < W; k++)
      sum = 0.5 * sum + work[k];
    y[r] = sum;
  }
}

int main(void) {
  int n = size;
  for (int i = 0; i < n + W; i++)
    x[i] = 1 + rnd(1000);
  for (int round = 0; round < 3; round++) {
    for (int r = 0; r < n; r++) {
      first[r] = rnd(n);
      len[r] = round == 0 || rnd(500) == 0 ? W : rnd(W);
    }
    filter(n, len, first, x, y);
    show(round == 0 ? "full" : "partial", y, sizeof y);
  }
  return 0;
}
