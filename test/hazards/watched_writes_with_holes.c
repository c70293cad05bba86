// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Watched loops whose writes leave holes. A failed test must put back the elements that were
// written and store to no others, which may be on pages that cannot be written or even read.
#include "Inputs/hazard.h"

enum { WIDTH = 3, PER_PAGE = PAGE / sizeof(double), SIZE = 4 * N };
static int ptr[N + 1], col[WIDTH * N], list[N], is_active[N];

#define ROW(at)                                                                                    \
  double sum = y[at];                                                                              \
  for (int k = ptr[i]; k < ptr[i + 1]; k++)                                                        \
    sum += x[col[k]];                                                                              \
  y[at] = sum / 4

typedef double Kernel(int n, long step, const double *x, double *y);

static double listed(int n, long step, const double *x, double *y) {
  double norm = step;
  // CHECK: holes.c:[[@LINE+1]]: parallel={{[1-9].*}} guards-failed={{[1-9].*}}watched
  for (int i = 0; i < n; i++) {
    ROW(list[i]);
    norm += sum * sum;
  }
  return norm;
}

static double masked(int n, long step, const double *x, double *y) {
  // The first and the last row may not be written, so its hull is not known to be its own.
  // CHECK: holes.c:[[@LINE+1]]: parallel={{[1-9].*}} guards-failed={{[1-9].*}}original,plain{{$}}
  for (int i = 0; i < n; i++)
    if (is_active[i]) {
      ROW(i);
    }
  return step;
}

static double downwards(int n, long step, const double *x, double *y) {
  // CHECK: holes.c:[[@LINE+1]]: parallel={{[1-9].*}} guards-failed={{[1-9].*}}watched
  for (long i = 0; i < n; i++) {
    ROW(2 * n + i * step);
  }
  return 0;
}

// One row at a time reads an element of the output, or none does.
SETUP static void sweep(Kernel *kernel, double *pool, int access) {
  double *y = pool + N, *hole = y + 4 * PER_PAGE;
  for (int place = 0; place < 6; place++) {
    int *index = &col[ptr[places[place]]], old = *index;
    *index = place == 2 ? old : N + (kernel == downwards ? N : 3);
    random_reals(pool, SIZE);
    protect(hole, PAGE, access);
    // Forced calls are watched in turn.
    for (int call = 0; call < 2; call++)
      printf("%a ", kernel(N, -2, pool, y));
    protect(hole, PAGE, PROT_READ | PROT_WRITE);
    show("pool", pool, SIZE * sizeof *pool);
    *index = old;
  }
}

SETUP int main(void) {
  double *pool = pages(SIZE * sizeof *pool);
  row_pointers(ptr, N, 1, WIDTH);
  random_keys(col, WIDTH * N, N);
  for (int i = 0; i < N; i++) {
    list[i] = i + (i >= 4 * PER_PAGE ? PER_PAGE + i / 3 : 0);
    is_active[i] = i / PER_PAGE != 4 && i % 5 != 1;
  }
  sweep(listed, pool, PROT_READ);
  sweep(listed, pool, PROT_NONE);
  sweep(masked, pool, PROT_READ);
  sweep(masked, pool, PROT_NONE);
  sweep(downwards, pool, PROT_READ | PROT_WRITE);
  return 0;
}
