// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A single negative argument late in the loop makes sqrt set errno, which the
// calling thread reads afterwards.
#include "../Inputs/support.h"
#include <errno.h>
#include <math.h>

enum { N = 400000 };
static volatile int size = N;
static int idx[N];
static double x[N], y[N];

KERNEL void roots(int n, const int *idx, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = sqrt(x[idx[i]]);
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++) {
    idx[i] = 1 + rnd(n - 1);
    x[i] = rnd(1 << 20);
  }
  x[0] = -4;
  for (int round = 0; round < 5; round++) {
    int at = n - 1 - round * (n / 7);
    idx[at] = round == 0 ? 1 : 0;
    errno = 0;
    roots(n, idx, x, y);
    int error = errno;
    printf("domain error %d, no error %d, nan %d\n", error == EDOM, error == 0, !!isnan(y[at]));
    y[at] = 0;
    idx[at] = 1;
    show("y", y, sizeof y);
  }
  return 0;
}
