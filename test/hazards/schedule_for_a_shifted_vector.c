// RUN: %same -O2 %s | FileCheck %s
// One schedule serves every vector with the same pattern. It does not serve a call that reads at
// another offset, or whose indices have changed in one place since another vector was solved.
#include "Inputs/hazard.h"

static int ptr[N + 1], col[3 * N];
static double val[3 * N], vectors[3][N + 64];

KERNEL void solve(int n, int offset, const int *ptr, const int *col, const double *val, double *x) {
  // CHECK: vector.c:[[@LINE+1]]: parallel={{.*}}wavefront
  for (long i = 0; i < n; i++) {
    double sum = x[i];
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      sum -= val[k] * x[col[k] ^ offset];
    x[i] = sum / 4;
  }
}

SETUP static void solve_all(int offset) {
  for (int v = 0; v < 3; v++) {
    random_reals(vectors[v], N + 64);
    solve(opaque(N), offset, ptr, col, val, vectors[v] + v);
  }
  SHOW(vectors);
}

SETUP int main(void) {
  row_pointers(ptr, N, 1, 3);
  random_reals(val, 3 * N);
  for (int i = 0; i < N; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      col[k] = i;
  solve_all(0);
  solve_all(1);
  solve_all(0);
  EACH_PLACE(at) {
    col[ptr[at]] = at - 1;
    solve_all(0);
    col[ptr[at]] = at;
  }
  return 0;
}
