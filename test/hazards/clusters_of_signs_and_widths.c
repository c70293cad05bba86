// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// A hull that follows from the extremes of an element's indices must mind their sign, their width
// and the direction of the subscript. One index at a time reaches the output, and the last is
// followed by a page that cannot be read.
#include "Inputs/hazard.h"

enum { NODES = 6, COUNT = 1200, MIDDLE = 70000 };
static double pool[2 * MIDDLE];

#define NODE(at, sign) x[sign nodes[e][at]] * w[sign nodes[e][at]]

// Indices below `plain` are harmless, and `far` is that of the first element of the output.
#define CASE(name, Index, sign, plain, far)                                                        \
  KERNEL void name(int n, const Index(*nodes)[NODES], const double *x, const double *w,            \
                   double *y) {                                                                    \
    for (int e = 0; e < n; e++) {                                                                  \
      double sum = NODE(0, sign) + NODE(1, sign) + NODE(2, sign) + NODE(3, sign) + NODE(4, sign);  \
      if (e % 4)                                                                                   \
        sum += NODE(5, sign);                                                                      \
      y[e] = sum;                                                                                  \
    }                                                                                              \
  }                                                                                                \
  SETUP static void try_##name(void) {                                                             \
    Index(*nodes)[NODES] = fenced(COUNT * sizeof *nodes);                                          \
    double *x = pool + MIDDLE, *y = x + sign(long) far;                                            \
    for (int at = -1; at < NODES; at++) {                                                          \
      for (int k = 0; k < COUNT * NODES; k++)                                                      \
        nodes[k / NODES][k % NODES] = rnd(plain);                                                  \
      if (at >= 0)                                                                                 \
        nodes[COUNT - 1][at] = far;                                                                \
      name(COUNT, nodes, x, weights + MIDDLE, y);                                                  \
      show(#name, y, COUNT * sizeof *y);                                                           \
      random_reals(y, COUNT);                                                                      \
    }                                                                                              \
  }

static double weights[2 * MIDDLE];

// CHECK: :[[@LINE+1]]: parallel=1 serial=6
CASE(bytes, uint8_t, +, 100, 200)
// CHECK: :[[@LINE+1]]: parallel=1 serial=6
CASE(negative_shorts, int16_t, +, 100, -30000)
// CHECK: :[[@LINE+1]]: parallel=1 serial=6
CASE(large_shorts, uint16_t, +, 100, 60000)
// CHECK: :[[@LINE+1]]: parallel=1 serial=6
CASE(reversed, int, -, 100, 5000)
// CHECK: :[[@LINE+1]]: parallel=1 serial=6
CASE(words_that_wrap, size_t, +, 100, -5000)

SETUP int main(void) {
  random_reals(pool, 2 * MIDDLE);
  random_reals(weights, 2 * MIDDLE);
  try_bytes();
  try_negative_shorts();
  try_large_shorts();
  try_reversed();
  try_words_that_wrap();
  return 0;
}
