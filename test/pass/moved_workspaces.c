// A trial serves later calls whose workspaces lie elsewhere, unless those differ or are in the way.
// RUN: %same -g %s
// RUN: %same -O3 -march=native %s
// RUN: compass-cc -O2 %s -o %t
// RUN: COMPASS_MODE=force OMP_NUM_THREADS=3 COMPASS_PROFILE=%t.json %t
// RUN: %python %S/Inputs/reused.py %t.json | FileCheck %s
#include "Inputs/cases.h"

enum { MOST = 64 * N };
static int start[N + 1], marks[4 * N], out_col[MOST];
static double sums[4 * N], out[MOST];

#define PRODUCT(name)                                                                              \
  __attribute__((weak)) void name(int n, const int *start, int *mark, double *sum, double *out) {  \
    for (int i = 0; i < n; i++) {                                                                  \
      int end = start[i];                                                                          \
      for (int k = ptr[i]; k < ptr[i + 1]; k++)                                                    \
        for (int j = ptr[col[k]]; j < ptr[col[k] + 1]; j++)                                        \
          if (mark[col[j]] != i) {                                                                 \
            mark[col[j]] = i;                                                                      \
            out_col[end++] = col[j];                                                               \
            sum[col[j]] = val[k] * val[j];                                                         \
          } else {                                                                                 \
            sum[col[j]] += val[k] * val[j];                                                        \
          }                                                                                        \
      for (int p = start[i]; p < end; p++)                                                         \
        out[p] = sum[out_col[p]];                                                                  \
    }                                                                                              \
  }

// CHECK: :[[@LINE+1]]: guards-reused=5 failed=0
PRODUCT(moved)
// Every other call has its sums in the output, and the last has a stamp left in its markers.
// CHECK: :[[@LINE+1]]: guards-reused=0 failed={{[1-9]}}
PRODUCT(in_the_way)

SETUP static void show_all(void) {
  SHOW(marks), SHOW(sums), SHOW(out_col), SHOW(out);
  memset(marks, -1, sizeof marks);
}

SETUP int main(void) {
  reset();
  for (int i = 0; i <= N; i++)
    start[i] = 50 * i;
  show_all();
  for (int call = 0; call < 6; call++) {
    moved(N, start, marks + rnd(3 * N), sums + rnd(3 * N), out);
    show_all();
  }
  for (int call = 0; call < 5; call++) {
    in_the_way(N, start, marks + 9 * call, call % 2 ? out + 30 * N : sums + call, out);
    show_all();
  }
  marks[N + col[ptr[col[ptr[N - 1]]]]] = N - 1;
  in_the_way(N, start, marks + N, sums, out);
  show_all();
  return 0;
}
