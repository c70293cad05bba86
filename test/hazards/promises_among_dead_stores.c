// RUN: compass-cc -O2 %s -o %t && export COMPASS_MODE=verify
// RUN: %t true
// RUN: not --crash %t overwritten 2>&1 | FileCheck %s
// RUN: not --crash %t merged 2>&1 | FileCheck %s
// verify must see an array as the source has it where the promise is made, though no other code
// reads it there, and must see a promise that LLVM has merged with another.
// CHECK: promised to be injective, but position 7 holds
#include "Inputs/hazard.h"
#include <compass.h>

static int to[N];

#define EITHER(narrow, p, q)                                                                       \
  if (narrow)                                                                                      \
    COMPASS_INJECTIVE(p, N);                                                                       \
  else                                                                                             \
    COMPASS_INJECTIVE(q, N)

KERNEL void either(int narrow, const int *p, const long *q) { EITHER(narrow, p, q); }

int main(int argc, char **argv) {
  permutation(to, N);
  int at = opaque(7);
  if (argv[1][0] == 't') {
    int starts[] = {1, 2, 3, at};
    COMPASS_MONOTONE(starts, 4);
  } else if (argv[1][0] == 'o') {
    to[at] = to[N - 1];
    COMPASS_INJECTIVE(to, N);
    to[at] = -1;
  } else {
    to[at] = to[N - 1];
    either(at, to, NULL);
  }
  return 0;
}
