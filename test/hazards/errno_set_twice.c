// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Two iterations set errno to different values, and the later must win. With no error the caller's
// value survives, and a loop that reads errno sees that of earlier iterations.
#include "Inputs/hazard.h"
#include <errno.h>
#include <math.h>

static int idx[N], seen[N];
static double x[N], y[N];

KERNEL void logarithms(int n, const int *idx, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[idx[i]] = log(x[i]) > 0;
}

KERNEL void two_calls(int n, const int *idx, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[idx[i]] = (sqrt(x[i]) > 0.5) + (exp(x[n - 1 - i] * -1000) > 1);
}

KERNEL void reads_errno(int n, const int *idx, const double *x, double *y, int *seen) {
  for (int i = 0; i < n; i++) {
    y[idx[i]] = log(x[i]) > 0;
    seen[i] = errno;
  }
}

KERNEL void no_calls(int n, const int *idx, double *y) {
  for (int i = 0; i < n; i++)
    y[idx[i]] += i;
}

SETUP static void run(void) {
  int after[3];
  errno = EINTR;
  no_calls(N, idx, y);
  after[0] = errno;
  logarithms(N, idx, x, y);
  after[1] = errno;
  errno = EAGAIN;
  two_calls(N, idx, x, y);
  after[2] = errno;
  errno = 0;
  reads_errno(N, idx, x, y, seen);
  printf("%d %d %d\n", after[0], after[1], after[2]);
  SHOW(seen);
  SHOW(y);
}

SETUP int main(void) {
  permutation(idx, N);
  for (int i = 0; i < N; i++)
    x[i] = 0.1 + rnd(100) / 200.0;
  run();
  EACH_PLACE(at) {
    for (int domain_first = 0; domain_first < 2; domain_first++) {
      x[at - 1] = domain_first ? -1 : 0;
      x[at] = domain_first ? 0 : -1;
      run();
    }
    x[at - 1] = x[at] = 0.5;
  }
  return 0;
}
