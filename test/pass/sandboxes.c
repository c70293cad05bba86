// Rows that steer by their workspaces. A forced run makes a trial of each new pattern.
// RUN: %same -g %s | FileCheck %s
#include "Inputs/cases.h"

enum { MOST = 64 * N };
static int start[N + 1], mark[N], out_col[MOST];
static double sum[N], out[MOST];

// With this attribute the kernels cannot be seen to get different arrays.
#define APART __attribute__((weak))

APART void stamps(int n, const int *ptr, const int *col, const double *val, const int *start,
                  int *mark, double *sum, int *out_col, double *out) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Scheduled: each thread has its own workspace
  // CHECK-DAG: :[[@LINE+1]]: parallel=4 serial=2 guards-failed=2 bodies=original,sandboxed
  for (int i = 0; i < n; i++) {
    int end = start[i];
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        if (mark[col[j]] != i) {
          mark[col[j]] = i;
          out_col[end++] = col[j];
          sum[col[j]] = val[k] * val[j];
        } else {
          sum[col[j]] += val[k] * val[j];
        }
    for (int p = start[i]; p < end; p++)
      out[p] = sum[out_col[p]];
  }
}

// The rows' starts are not known, and the markers are positions.
APART int positions(int n, const int *ptr, const int *col, const double *val, int *start,
                    int *where, int *out_col, double *out) {
  int count = 0;
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}is guessed and then checked
  // CHECK-DAG: :[[@LINE+1]]: parallel=2 serial=1 guards-failed=1 bodies=original,sandboxed
  for (int i = 0; i < n; i++) {
    int first = start[i] = count;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        if (where[col[j]] < first) {
          where[col[j]] = count;
          out_col[count] = col[j];
          out[count++] = val[k] * val[j];
        } else {
          out[where[col[j]]] += val[k] * val[j];
        }
  }
  return count;
}

APART void resets(int n, const int *ptr, const int *col, const double *val, const int *start,
                  const int *out_col, double *sum, double *out) {
  // CHECK-DAG: :[[@LINE+1]]: parallel=5 serial=0 {{.*}}bodies=sandboxed,wavefront
  for (int i = 0; i < n; i++) {
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        sum[col[j]] += val[k] * val[j];
    for (int p = start[i]; p < start[i + 1]; p++) {
      out[p] = sum[out_col[p]];
      sum[out_col[p]] = 0;
    }
  }
}

SETUP static void show_all(void) {
  SHOW(mark);
  SHOW(sum);
  SHOW(out_col);
  SHOW(out);
  memset(mark, -1, sizeof mark);
  random_reals(val, 8 * N);
}

SETUP int main(void) {
  reset();
  show_all();
  for (int call = 0; call < 3; call++) {
    // The last call finds a position from long before.
    mark[col[ptr[col[0]]]] = call == 2 ? MOST - 1 : -1;
    mark[col[ptr[col[ptr[N] - 1]]]] = call == 2 ? 900 : -1;
    printf("%d\n", positions(N, ptr, col, val, start, mark, out_col, out));
    show_all();
  }
  for (int i = 0; i <= N; i++)
    start[i] = 50 * i;

  for (int call = 0; call < 5; call++) {
    // The third call has another pattern. In the last a row takes an old stamp for its own.
    col[7] = call < 2 ? 1 : 2;
    mark[col[ptr[col[ptr[N] - 1]]]] = call == 4 ? N - 1 : -1;
    stamps(N, ptr, col, val, start, mark, sum, out_col, out);
    show_all();
  }
  // The list of columns is the very array that later rows read.
  stamps(100, ptr, col, val, start, mark, sum, col, out);
  SHOW(col);

  reset();
  for (int i = 0; i < N; i++) {
    start[i + 1] = start[i];
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)
        out_col[start[i + 1]++] = col[j];
  }
  memset(sum, 0, sizeof sum);
  for (int call = 0; call < 5; call++) {
    // In the last call the first reset clears something else than what was there.
    sum[out_col[0]] = call == 4;
    resets(N, ptr, col, val, start, out_col, sum, out);
    show_all();
  }
  return 0;
}
