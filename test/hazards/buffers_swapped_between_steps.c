// RUN: %same -O2 %s | FileCheck %s
// Each step reads one buffer and writes the other. A step's guard shows that it leaves its own
// input alone, but it rewrites the input whose guard passed in the step before.
#include "Inputs/hazard.h"

static int first[N], second[N];
static unsigned terms[N], totals[N];
static double x[N], y[N];

KERNEL void integrate(int count, int n, unsigned *now, unsigned *next) {
  for (int step = 0; step < count; step++) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++)
      next[i] = sum += now[i];
    unsigned *old = now;
    now = next, next = old;
  }
}

// From the third step on, the indices repeat.
KERNEL void scatter(int count, int n, int *now, int *next, const double *x, double *y) {
  for (int step = 0; step < count; step++) {
    // CHECK: steps.c:[[@LINE+1]]: parallel={{.*}} guards-failed={{[1-9]}}
    for (int i = 0; i < n; i++) {
      y[now[i]] += x[i];
      next[i] = step == 1 ? now[i] / 64 : now[i];
    }
    int *old = now;
    now = next, next = old;
  }
}

int main(void) {
  for (int i = 0; i < N; i++)
    terms[i] = rnd(100);
  void (*volatile sums)(int, int, unsigned *, unsigned *) = integrate;
  sums(6, N, terms, totals);
  SHOW(terms);

  permutation(first, N);
  random_reals(x, N);
  void (*volatile scatters)(int, int, int *, int *, const double *, double *) = scatter;
  scatters(12, N, first, second, x, y);
  SHOW(y);
  return 0;
}
