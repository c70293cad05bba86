// Each guard passes on some calls, and fails on data that is wrong in one place.
// RUN: %same -g %s | FileCheck %s
#include "Inputs/cases.h"

// The second call's output shares one element with what it gathers.
KERNEL void overlap(int n, const int *idx, const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that {{.*}}`y` does not overlap `x`
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[idx[i]];
}

// The output may be the input, but not the input moved by an element.
KERNEL void lockstep(int n, const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=2 serial=1 guards-failed=1
  for (int i = 0; i < n; i++)
    y[i] = 0.5 * x[i] + 1;
}

// Rows are apart unless the leading dimension is less than their length.
KERNEL void leading_dimension(int n, int m, long ld, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that no two iterations share an element
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      y[i * ld + j] = 0.5 * y[i * ld + j] + i;
}

KERNEL void monotone(int n, const int *ptr, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that `ptr` is monotone
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=2 guards-failed=2
  for (int i = 0; i < n; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      y[k] = 0.5 * y[k] + i;
}

// Where the next three fail, an order-keeping strategy takes over.
// Sorted indices pass the scan, and others the test for duplicates.
KERNEL void injective(int n, const int *idx, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that `idx` is injective
  // CHECK-DAG: :[[@LINE+1]]: parallel=4 serial=0 guards-failed=2
  for (int i = 0; i < n; i++)
    y[idx[i]] = 0.5 * y[idx[i]] + i;
}

// Distinct indices are not enough if they are multiplied by 0.
KERNEL void at_least(int n, long stride, const int *idx, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that `stride` is at least 1
  // CHECK-DAG: :[[@LINE+1]]: parallel=2 serial=0 guards-failed=1
  for (int i = 0; i < n; i++)
    y[idx[i] * stride] = 0.5 * y[idx[i] * stride] + i;
}

// No property of one array parts these stretches, so their hulls are measured.
KERNEL void ordered_hulls(int n, const int *start, const int *length, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that no two iterations share an element
  // CHECK-DAG: :[[@LINE+1]]: parallel=3 serial=0 guards-failed=2
  for (int i = 0; i < n; i++)
    for (int k = 0; k < length[i]; k++)
      y[start[i] + k] = 0.5 * y[start[i] + k] + i;
}

KERNEL int side_exit(int n, const int *idx, const double *restrict x, double *restrict y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that no iteration leaves the loop early
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial={{[01]}} guards-failed={{[01]}}
  for (int i = 0; i < n; i++) {
    if (idx[i] < 0)
      return i;
    y[i] += x[idx[i]];
  }
  return -1;
}

// What the loop writes depends on indices that it might overwrite, so the guard goes in order.
KERNEL void careful(int n, const int *first, const int *second, int *out) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that `out` does not overlap
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
  for (int i = 0; i < n; i++)
    if (second[first[i]] >= 0)
      out[2 * i + (second[first[i]] & 1)] = i;
}

// LLVM keeps ptr[i + 1] for the next iteration. Here the first value is not ptr[0] after all.
KERNEL void kept_value(int n, int *ptr, int *other, double *y) {
  int from = ptr[0];
  *other = 0;
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}values loaded before the loop are still current
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=0 guards-failed=0
  for (int i = 0; i < n; i++) {
    int to = ptr[i + 1];
    for (int k = from; k < to; k++)
      y[k] += i + 1;
    from = to;
  }
}

SETUP static void scans(void) {
  // The faults are at the edge of a chunk, and in the last element.
  reset();
  monotone(N, ptr, y);
  ptr[32] = ptr[31] - 1;
  monotone(64, ptr, y);
  row_pointers(ptr, N, 1, 7);
  ptr[64] = ptr[63] - 1;
  monotone(64, ptr, y);
  SHOW(y);

  at_least(N, 2, idx, y);
  at_least(N, 0, idx, y);
  injective(N, idx, y);
  idx[N - 1] = idx[0];
  injective(N, idx, y);
  row_pointers(ptr, N, 1, 7);
  injective(N, ptr, y);
  ptr[N / 2] = ptr[N / 2 - 1];
  injective(N, ptr, y);
  SHOW(y);

  row_pointers(ptr, N, 3, 7);
  for (int i = 0; i < N; i++)
    counts[i] = 3;
  ordered_hulls(N, ptr, counts, y);
  counts[N / 2 - 1] = 8;
  ordered_hulls(N, ptr, counts, y);
  counts[N / 2 - 1] = 3, counts[5] = 8;
  ordered_hulls(N, ptr, counts, y);
  SHOW(y);
}

SETUP int main(void) {
  reset();
  overlap(N, idx, y, y + N);
  overlap(N, idx, y, y + N - 1);
  lockstep(N, x, y);
  lockstep(N, y, y);
  lockstep(N, y, y + 1);
  leading_dimension(N, 5, 5, y);
  leading_dimension(64, 5, 4, y);
  SHOW(y);

  printf("%d\n", side_exit(N, idx, x, y));
  careful(N, idx, col, ints);
  // The first iteration mends an index that would fault.
  for (int i = 0; i < N; i++)
    col[i] &= ~1, ints[i] = i == 1 ? 1 << 30 : 0;
  careful(N, ints, col, ints + 1);
  SHOW(ints);
  idx[N - 1] = -1;
  printf("%d\n", side_exit(N, idx, x, y));

  kept_value(N, ptr, counts, y);
  ptr[0] = 1;
  kept_value(N, ptr, ptr, y);
  SHOW(y);
  scans();
  return 0;
}
