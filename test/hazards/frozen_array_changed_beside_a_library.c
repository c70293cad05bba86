// RUN: compass-cc -O2 -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: compass-cc -O2 %s %t.so -o %t && export COMPASS_MODE=verify
// RUN: not --crash %t changed 2>&1 | FileCheck %s
// RUN: not --crash %t freed 2>&1 | FileCheck %s
// The program freezes an array and breaks its word. The loop that relies on it is in a library,
// which has a runtime of its own.
// CHECK: the array was promised to be frozen
#include "Inputs/hazard.h"
#include <compass.h>

void scatter(int n, const int *to, double *y);

#ifdef LIBRARY
void scatter(int n, const int *to, double *y) {
  for (int i = 0; i < n; i++)
    y[to[i]] += i;
}
#else
static double y[N];

int main(int argc, char **argv) {
  int *to = pages(N * sizeof *to);
  permutation(to, N);
  COMPASS_FREEZE(to, N);
  scatter(N, to, y);
  if (argv[1][0] == 'c') {
    to[7] = to[N - 1];
    scatter(N, to, y);
  } else {
    munmap(to, N * sizeof *to);
    COMPASS_THAW(to);
  }
  return 0;
}
#endif
