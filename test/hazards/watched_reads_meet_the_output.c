// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Gathers that test their reads as they go. One read at a time touches the first or the last
// element of an output, or only its neighbour. All that the call had done by then must be undone:
// both outputs, the running values and errno.
#include "Inputs/hazard.h"
#include <errno.h>
#include <math.h>

enum { WIDTH = 3, GAP = 4 };
static int ptr[N + 1], col[WIDTH * N];
static double pool[4 * N + GAP];

typedef int Kernel(int n, const int *ptr, const int *col, const double *x, double *y, double *z);

// The later of two neighbouring reads has the lower address.
static int pairs(int n, const int *ptr, const int *col, const double *x, double *y, double *z) {
  int large = 0;
  // CHECK: output.c:[[@LINE+1]]: parallel={{[1-9].*}} guards-failed={{[1-9].*}}watched
  for (int r = 0; r < n; r++) {
    double sum = y[r];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += x[col[k] + 1] - x[col[k]] / 3;
    y[r] = sum / 2;
    large += sum > 0.5;
  }
  return large;
}

// Two outputs, one of them written downwards. Only the row that reads the old y[0] would set errno.
static int both(int n, const int *ptr, const int *col, const double *x, double *y, double *z) {
  // CHECK: output.c:[[@LINE+1]]: parallel={{[1-9].*}} guards-failed={{[1-9].*}}watched
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += sqrt(x[col[k]]);
    y[r] = y[r] * y[r] + sum;
    z[n - 1 - r] += sum;
  }
  return 0;
}

SETUP static void sweep(Kernel *kernel, double *z) {
  double *y = pool + N + GAP;
  const int edges[] = {-2, -1, 0, N - 1, N, 2 * N - 1};
  for (int edge = 0; edge < 6; edge++) {
    int *index = &col[ptr[places[edge]]], old = *index;
    *index = y - pool + edges[edge];
    // Forced calls are watched in turn.
    for (int call = 0; call < 2; call++) {
      random_reals(pool, 4 * N + GAP);
      y[0] = -1;
      errno = 0;
      int result = kernel(N, ptr, col, pool, y, z);
      printf("%d %d ", result, errno);
      SHOW(pool);
    }
    *index = old;
  }
}

int main(void) {
  row_pointers(ptr, N, 1, WIDTH);
  random_keys(col, WIDTH * N, N);
  sweep(pairs, NULL);
  sweep(both, pool + 2 * N + GAP);
  return 0;
}
