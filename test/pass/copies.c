// Arrays that all iterations share, and of which each thread gets a copy.
// RUN: %same -g %s | FileCheck %s
#include "Inputs/cases.h"

// The second call reads one element more than it writes.
KERNEL void scratch(int n, int written, int read, const double *restrict x, double *restrict work,
                    double *restrict y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}each thread has its own copy of `work`
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1 bodies={{.*}}private
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < written; j++)
      work[j] = x[i + j] * x[i];
    for (int j = 0; j < read; j++)
      y[i] += work[j] * j;
  }
}

// A small array of a known size may be written in any order.
static double cells[8];
KERNEL void small_scratch(int n, const int *restrict key, const double *restrict x,
                          double *restrict y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}each thread has its own copy of `cells`
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1 bodies={{.*}}private
  for (int i = 0; i < n; i++) {
    cells[0] = x[i];
    cells[2] = x[i + 2];
    cells[1] = x[i + 1];
    y[i] = cells[key[i]];
  }
}

// Later calls find the stamps that the first has left, and get a schedule. Forced calls take the
// strategies in turn, so it is the third that tries the copies again.
KERNEL void markers(int n, const int *restrict ptr, const int *restrict col, int *restrict mark,
                    int *restrict distinct) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}each thread has its own copy of `mark`
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=2 guards-failed=5 bodies=original,private
  for (int i = 0; i < n; i++) {
    int count = 0;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      if (mark[col[k]] != i)
        mark[col[k]] = i, count++;
    distinct[i] = count;
  }
}

// In the second call the counts are the keys.
KERNEL void tally(int n, const int *key, int *count) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Scheduled: each thread counts into its own copy of `count`
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 {{.*}}private
  for (int i = 0; i < n; i++)
    count[key[i] & 63] += 3;
}

// In the second call two buckets overlap, and in the third the output overwrites the values.
KERNEL void cursors(int n, const int *restrict key, int *restrict next, const double *in,
                    double *out) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Scheduled: each thread has its own cursors in `next`
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=2 guards-failed=2 bodies={{.*}}private
  for (int i = 0; i < n; i++)
    out[next[key[i]]++] = in[i];
}

// A variable that is declared in the loop needs no check.
KERNEL void local(int n, const int *restrict key, const double *restrict x, double *restrict y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Proved:
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=0 guards-failed=0
  for (int i = 0; i < n; i++) {
    double bins[8] = {0};
    bins[key[i] & 7] = x[i];
    y[i] = bins[key[i + 1] & 7];
  }
}

SETUP static void start_buckets(int gap) {
  for (int bucket = 0; bucket < 16; bucket++)
    counts[bucket] = bucket * gap;
}

SETUP int main(void) {
  reset();
  scratch(N, 9, 9, x, val, y);
  scratch(64, 9, 10, x, val, y);
  SHOW(val);
  SHOW(y);

  for (int call = 0; call < 2; call++) {
    random_keys(ints, N, 3);
    ints[N - 1] = 3 * call;
    small_scratch(N, ints, x, y);
    SHOW(y);
  }

  memset(counts, -1, sizeof counts);
  for (int call = 0; call < 3; call++) {
    markers(N, ptr, col, counts, ints);
    SHOW(counts);
    SHOW(ints);
  }

  tally(N, col, counts);
  tally(N, col, col);
  SHOW(counts);
  SHOW(col);

  for (int i = 0; i < N; i++)
    idx[i] %= 16;
  start_buckets(N / 16);
  cursors(N, idx, counts, x, y);
  SHOW(counts);
  SHOW(y);
  start_buckets(N / 16 - 1);
  cursors(N, idx, counts, x, y);
  start_buckets(N / 16);
  cursors(N, idx, counts, y + N - 1, y);
  SHOW(y);

  local(N, col, x, y);
  SHOW(y);
  return 0;
}
