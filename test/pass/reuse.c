// A guard's result or a schedule is reused only while its inputs are known not to have changed.
// RUN: %same %s
// RUN: compass-cc -O2 %s -o %t
// RUN: export COMPASS_MODE=force OMP_NUM_THREADS=2 COMPASS_PROFILE=%t.json
// RUN: %t > %t.on && %python %S/Inputs/reused.py %t.json | FileCheck %s
// RUN: COMPASS_REUSE=off %t | diff %t.on -
// RUN: %python %S/Inputs/reused.py %t.json | FileCheck %s --check-prefix=OFF
// OFF-COUNT-6: guards-reused=0 {{.*}} reused=0
#include "Inputs/cases.h"
#include <compass.h>

// Nothing in the time loop writes idx, so it is checked once for each call of the function.
KERNEL void window(int steps, int n, const int *idx, double *y) {
  while (steps--)
    // CHECK: :[[@LINE+1]]: guards-reused=8 failed=1
    for (int i = 0; i < n; i++)
      y[idx[i]] = 0.5 * y[idx[i]] + i;
}

// The last step makes a duplicate, and so is checked anew.
KERNEL void rebuilt(int steps, int n, int *idx, double *y) {
  while (steps--) {
    if (steps == 0)
      idx[n - 1] = idx[0];
    // CHECK: :[[@LINE+1]]: guards-reused=1 failed=1
    for (int i = 0; i < n; i++)
      y[idx[i]] = 0.5 * y[idx[i]] + i;
  }
}

KERNEL void frozen(int n, const int *idx, double *y) {
  // CHECK: :[[@LINE+1]]: guards-reused=2 failed=1
  for (int i = 0; i < n; i++)
    y[idx[i]] = 0.5 * y[idx[i]] + i;
}

// Only a comparison with a kept copy shows that the pattern is the same, or has one new entry.
KERNEL void kept_copy(int n, const int *ptr, const int *col, const double *restrict val,
                      double *y) {
  // CHECK: :[[@LINE+1]]: {{.*}} schedules-built=2 reused=2
  for (int i = 0; i < n; i++) {
    double sum = 1;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      sum -= val[k] * y[col[k]];
    y[i] = sum / 8;
  }
}

// Two loops with one pattern share a schedule, whatever their vectors.
#define SWEEP(name)                                                                                \
  __attribute__((weak)) void name(int n, const int *ptr, const int *col, double *y) {              \
    for (int i = 0; i < n; i++)                                                                    \
      for (int k = ptr[i]; k < ptr[i + 1]; k++)                                                    \
        y[i] = 0.25 * (y[i] + y[col[k]]);                                                          \
  }
// CHECK: :[[@LINE+1]]: {{.*}}schedules-built=1 reused=19
SWEEP(first_to_meet)
// CHECK: :[[@LINE+1]]: {{.*}}schedules-built=1 reused=1
SWEEP(second_to_meet)

SETUP int main(void) {
  reset();
  window(5, N, idx, y);
  idx[N - 1] = idx[0];
  window(5, N, idx, y);

  permutation(idx, N);
  rebuilt(3, N, idx, y);

  permutation(idx, N);
  COMPASS_FREEZE(idx, N);
  COMPASS_FREEZE(ptr, N);
  for (int call = 0; call < 3; call++)
    frozen(N, idx, y);
  COMPASS_THAW(idx);
  idx[N - 1] = idx[0];
  frozen(N, idx, y);
  COMPASS_THAW(ptr);
  SHOW(y);

  for (int call = 0; call < 4; call++) {
    col[ptr[N] - 1] = call / 2;
    kept_copy(N, ptr, col, val, y);
  }
  SHOW(y);

  for (int call = 0; call < 20; call++)
    first_to_meet(N, ptr, col, y + 9 * call);
  second_to_meet(N, ptr, col, x);
  col[ptr[N / 2]] = N - 1;
  second_to_meet(N, ptr, col, val);
  SHOW(y);
  SHOW(x);
  SHOW(val);
  return 0;
}
