// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// A group of iterations runs the columns that it shares last. Those must still get the factor that
// an iteration read before it overwrote it, and an element that it saves must be the old one.
#include "Inputs/hazard.h"

enum { ROWS = 255, DEPTH = 24, WIDTH = 43 };
static double b[DEPTH * WIDTH], due[ROWS];

#define PRODUCT(name, prepare)                                                                     \
  KERNEL void name(long n, long depth, long width, const double *restrict b, double *restrict c,   \
                   double *restrict due) {                                                         \
    for (long i = 0; i < n; i++) {                                                                 \
      double factor = 0.5;                                                                         \
      prepare;                                                                                     \
      for (long k = 0; k < depth; k++)                                                             \
        for (long j = 0; j < width; j++)                                                           \
          c[i * width + j] += factor * b[k * width + j];                                           \
    }                                                                                              \
  }
// CHECK-DAG: writes.c:[[@LINE+1]]:1: {{.*}}tiles
PRODUCT(spend, factor = due[i]; due[i] = 0)
// CHECK-DAG: writes.c:[[@LINE+1]]:1: {{.*}}tiles
PRODUCT(scale_by_last, factor = c[i * width + width - 1])
// CHECK-DAG: writes.c:[[@LINE+1]]:1: {{.*}}share the loads
PRODUCT(save_first, if (i % 3) due[i] = c[i * width])

SETUP int main(void) {
  double *c = fenced(ROWS * WIDTH * sizeof *c);
  random_reals(b, DEPTH * WIDTH);
  for (int call = 0; call < 6; call++) {
    random_reals(c, ROWS * WIDTH);
    random_reals(due, ROWS);
    (call < 2 ? spend : call < 4 ? scale_by_last : save_first)(ROWS, DEPTH, WIDTH, b, c, due);
    show("c", c, ROWS * WIDTH * sizeof *c);
    SHOW(due);
  }
  return 0;
}
