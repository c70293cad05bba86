// RUN: %same -O2 %s | FileCheck %s
// A thread may read a stale stamp only if neither it nor the true one can be the row's own. These
// stamps are bytes, which wrap, and a replay must notice one that was changed between calls.
#include "Inputs/hazard.h"

enum { WIDTH = 4, COLUMNS = 1024 };
static int col[N * WIDTH], stamp[N], count[N];
static unsigned char mark[COLUMNS];

KERNEL void distinct(int n, int m, const int *col, const int *stamp, unsigned char *mark,
                     int *count) {
  // CHECK: around.c:[[@LINE+1]]: parallel={{[1-9].*}}guards-failed={{[1-9].*}}sandboxed
  for (long i = 0; i < n; i++) {
    int own = stamp[i], found = 0;
    for (long k = i * m; k < i * m + m; k++)
      if (mark[col[k]] != own) {
        mark[col[k]] = own;
        found++;
      }
    count[i] = found;
  }
}

SETUP static void run(int at, int left) {
  for (int call = 0; call < 2; call++) {
    memset(mark, 0, sizeof mark);
    mark[col[at * WIDTH]] = left;
    distinct(opaque(N), opaque(WIDTH), col, stamp, mark, count);
    SHOW(count);
    SHOW(mark);
  }
}

SETUP int main(void) {
  random_keys(col, N * WIDTH, COLUMNS - 1);
  col[(N - 1) * WIDTH] = COLUMNS - 1;
  // Each thread's stamps lie above those of the threads before it.
  for (int i = 0; i < N; i++)
    stamp[i] = 1 + i / (N / 24);
  run(N - 1, 0);
  run(N - 1, 24);
  // As signed bytes, they do not.
  for (int i = 0; i < N; i++)
    stamp[i] = i < N / 2 - 8 ? 1 : 200;
  run(N - 1, 0);
  for (int i = 0; i < N; i++)
    stamp[i] = i % 256;
  run(N - 1, 0);
  return 0;
}
