// Loops with real dependences, whose order a strategy keeps. In each last call the output
// overlaps the values, so that the original loop must run.
// RUN: %same -g %s | FileCheck %s
#include "Inputs/cases.h"

KERNEL void owners(int n, const int *to, const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}each thread updates its own elements in order
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 {{.*}}owned
  for (int i = 0; i < n; i++)
    y[to[i]] += x[i];
}

// Rows read both earlier and later elements, so there are true dependences and anti-dependences.
KERNEL void sweep(int n, const int *ptr, const int *col, const double *val, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Scheduled: blocks wait for those that they depend on
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 {{.*}}wavefront
  for (int i = 0; i < n; i++) {
    double sum = 1;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      sum -= val[k] * y[col[k]];
    y[i] = sum / 8;
  }
}

// The lines of a mesh can run side by side. Some of their rows are empty.
KERNEL void solve(int n, const int *ptr, const int *col, const double *val, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}each thread runs two blocks in step
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 {{.*}}wavefront-pairs
  for (int i = 0; i < n; i++) {
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      y[i] -= val[k] * y[col[k]];
    y[i] /= 2;
  }
}

SETUP static void mesh(int side) {
  for (int i = 0, k = 0; i < N; ptr[++i] = k) {
    if (i % side && rnd(9))
      col[k++] = i - 1;
    for (int entry = rnd(5); entry > 0 && i >= side; entry--)
      col[k++] = i - side - rnd(i % side + 1);
  }
}

SETUP int main(void) {
  reset();
  owners(8 * N, col, x, y);
  SHOW(y);
  owners(N, col, y, y);
  sweep(N, ptr, col, val, y);
  SHOW(y);
  sweep(64, ptr, col, y, y);
  SHOW(y);

  mesh(64);
  solve(N, ptr, col, val, y);
  SHOW(y);
  solve(N, ptr, col, y, y);
  SHOW(y);
  return 0;
}
