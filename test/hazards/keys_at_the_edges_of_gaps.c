// RUN: %same -O2 %s | FileCheck %s
// A merge passes over keys that lie in a gap of its list. These keys fall, repeat, sit at both ends
// of a gap and of their type, and end at a page's end. Some lists repeat an element.
#include "Inputs/hazard.h"
#include <limits.h>

enum { ROWS = 2048, LENGTH = 6 };
static int list[ROWS * LENGTH];
static double x[ROWS * LENGTH], y[ROWS * LENGTH];

KERNEL void match(int n, long m, const int *keys, const int *list, const double *x, double *y) {
  // CHECK: gaps.c:[[@LINE+1]]: parallel={{.*}}merge
  for (long i = 0; i < n; i++)
    for (long k = i * m; k < i * m + m; k++) {
      int key = keys[k];
      long j = i * m;
      do
        if (list[j] == key)
          y[j] = y[j] / 2 + x[k];
      while (++j < i * m + m);
    }
}

SETUP int main(void) {
  static const int values[] = {INT_MIN, INT_MIN + 1, -9, -8, -1,          0,
                               1,       7,           8,  9,  INT_MAX - 1, INT_MAX};
  int *keys = fenced(sizeof list);
  random_reals(x, ROWS * LENGTH);
  for (int call = 0; call < 4; call++) {
    for (int at = 0; at < ROWS * LENGTH; at++) {
      int step = call == 3 ? 3 : 2;
      keys[at] = values[call == 0 ? at % LENGTH * 2 + rnd(2) : rnd(12)];
      list[at] = values[(at % LENGTH * 2 + rnd(step)) % 12];
    }
    match(opaque(ROWS), opaque(LENGTH), keys, list, x, y);
    SHOW(y);
  }
  return 0;
}
