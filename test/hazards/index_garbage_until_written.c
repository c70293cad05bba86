// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Index entries hold wild values until an earlier iteration, or the same one, writes them. A check
// that follows them before the loop runs would fault.
#include "Inputs/hazard.h"

static int idx[N + 1], map[N], ptr[N + 1], col[2 * N];
static double x[N], y[N];

KERNEL void written_ahead(int n, const int *idx, int *ahead, const int *map, double *y) {
  for (int i = 0; i < n; i++) {
    y[map[idx[i]]] += i;
    ahead[i] = n - 1 - i;
  }
}

KERNEL void written_just_before(int n, int *fresh, const int *idx, const int *map, double *y) {
  for (int i = 0; i < n; i++) {
    fresh[i] = i / 2;
    y[map[idx[i]]] = 0.5 * y[map[idx[i]]] + i;
  }
}

KERNEL void rows_end_as_they_go(int n, int *end, const int *ptr, const int *col, const double *x,
                                double *y) {
  for (int r = 0; r < n; r++) {
    end[r] = ptr[r] + 1 + (r & 1);
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      y[r] += x[col[k]];
  }
}

SETUP static void spoil(int *p, int from, int to) {
  for (int i = from; i < to; i++)
    p[i] = i & 1 ? INT32_MAX - i : INT32_MIN + i;
}

SETUP int main(void) {
  permutation(map, N);
  random_keys(col, 2 * N, N);
  random_reals(x, N);
  EACH_PLACE(at) {
    permutation(idx, N);
    spoil(idx, at, N);
    written_ahead(N, idx, idx + 1, map, y);
    spoil(idx, at, N);
    written_just_before(N, idx, idx, map, y);
    row_pointers(ptr, N, 1, 2);
    spoil(ptr, at, N + 1);
    rows_end_as_they_go(N, ptr + 1, ptr, col, x, y);
    SHOW(y);
  }
  return 0;
}
