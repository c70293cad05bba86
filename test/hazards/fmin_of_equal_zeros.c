// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Which of two zeros fmin and fmax return depends on the order of their operands.
#include "Inputs/hazard.h"
#include <math.h>

static double x[N];

#define FOLD(name, step)                                                                           \
  KERNEL double name(int n, const double *x, double m) {                                           \
    for (int i = 0; i < n; i++)                                                                    \
      m = step;                                                                                    \
    return m;                                                                                      \
  }
FOLD(min_left, fmin(m, x[i]))
FOLD(min_right, fmin(x[i], m))
FOLD(max_left, fmax(m, -x[i]))
FOLD(max_right, fmax(-x[i], m))

SETUP int main(void) {
  EACH_PLACE(at) {
    for (int i = 0; i < N; i++)
      x[i] = i < at ? 0.0 : -0.0;
    printf("%a %a ", min_left(N, x, 1), min_right(N, x, 1));
    printf("%a %a\n", max_left(N, x, -1), max_right(N, x, -1));
  }
  return 0;
}
