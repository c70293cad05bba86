// A loop may wait for the next, which then runs each chunk of both. Forced runs do so in every
// other call.
// RUN: %same -g %s | FileCheck %s --implicit-check-not='no join'
// RUN: %same -O3 -march=native %s
#include "Inputs/cases.h"

// In the third call `z` lies one element further on than `y`, so that the join is needed.
KERNEL void updates(int n, double a, const double *x, double *y, const double *z, double *w) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=3 serial=0 guards-failed=0 bodies=chained,plain
  for (int i = 0; i < n; i++)
    y[i] += a * x[i];
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}it follows the loop before it with no join
  // CHECK-DAG: :[[@LINE+1]]: parallel=3 serial=0 guards-failed=0 bodies=chained,plain
  for (int i = 0; i < n; i++)
    w[i] -= a * z[i];
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}it follows the loop before it with no join
  // CHECK-DAG: :[[@LINE+1]]: parallel=3 serial=0 guards-failed=0 bodies=plain
  for (int i = 0; i < n; i++)
    y[i] = w[i] / (1 + y[i]);
}

// The second loop's check fails in the first call, and the first loop catches up before it.
KERNEL void product(int n, const int *restrict ptr, const int *restrict col,
                    const double *restrict x, double *restrict y, const double *z, double *w) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=3 serial=0 guards-failed=0 bodies=chained
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      sum += x[col[k]];
    y[i] = sum;
  }
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}it follows the loop before it with no join
  // CHECK-DAG: :[[@LINE+1]]: parallel=2 serial=1
  for (int i = 0; i < n; i++)
    w[i] = z[i] + y[i];
}

// An ordered sum stays on one thread, and runs just behind the loop that makes its terms. In the
// third call `z` lies one element further on than `y`, so it waits for all of them.
KERNEL double dot(int n, const double *x, double *y, const double *z) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=3 serial=0 guards-failed=0 bodies=chained,plain
  for (int i = 0; i < n; i++)
    y[i] = y[i] / 3 + x[i];
  double sum = 0;
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Serial: {{.*}}it follows the loop before it with no join
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=2 guards-failed=0 bodies=original,trailing
  for (int i = 0; i < n; i++)
    sum += x[i] * z[i];
  return sum;
}

// The second loop reads what other iterations of the first write.
KERNEL void gather(int n, const int *restrict idx, double *restrict x, double *restrict y) {
  for (int i = 0; i < n; i++)
    x[i] *= 1.5;
  for (int i = 0; i < n; i++)
    y[i] = x[idx[i]];
}

SETUP int main(void) {
  reset();
  for (int call = 0; call < 3; call++) {
    printf("%a\n", dot(N, x, y, y + call / 2));
    updates(N, 0.25, x, y, y + call / 2, val);
    SHOW(y);
    SHOW(val);
  }
  for (int call = 0; call < 3; call++) {
    product(N, ptr, col, x, y, val, val + (call ? N : 1));
    SHOW(val);
  }
  gather(N, idx, x, y);
  SHOW(y);
  return 0;
}
