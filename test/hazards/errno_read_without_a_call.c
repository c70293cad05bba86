// RUN: %same -O2 %s
// The loop calls nothing, but reads errno, which the runtime clears while a body runs.
#include "Inputs/hazard.h"
#include <errno.h>

KERNEL void add(int n, const int *error, int *a) {
  for (int i = 0; i < n; i++)
    a[i] += *error;
}

SETUP int main(void) {
  static int a[8 * N];
  for (int call = 0; call < 4; call++) {
    errno = EDOM;
    add(8 * N, &errno, a);
    SHOW(a);
  }
  return 0;
}
