// A loop with cursors takes its counts from the histogram before it, if the keys are the same.
// RUN: %same -g %s | FileCheck %s --implicit-check-not='counts come from'
// RUN: compass-cc -O2 -g %s -o %t
// RUN: env COMPASS_MODE=force OMP_NUM_THREADS=3 COMPASS_PROFILE=%t.json %t
// RUN: %python %S/Inputs/reused.py %t.json | FileCheck %s --check-prefix=REUSED
//
// One body asks for each bucket's next line.
// RUN: compass-cc -O2 -g -S -emit-llvm %s -o - | FileCheck %s --check-prefix=CODE
// CODE-LABEL: define {{.*}}@sort.compass.line{{[0-9]+}}.streams
// CODE-NOT: define
// CODE: call void @llvm.prefetch
#include "Inputs/cases.h"

enum { BUCKETS = 64 };

static inline __attribute__((always_inline)) void starts(const int *size, int *next) {
  for (int b = 0, start = 0; b < BUCKETS; start += size[b++])
    next[b] = start;
}

// The histogram is of the first `counted` keys. Only if those are all can it serve.
KERNEL void sort(int n, int counted, const int *restrict key, int *restrict size,
                 int *restrict next, int *restrict out) {
  for (int i = 0; i < counted; i++)
    size[key[i] >> 4]++;
  starts(size, next);
  // CHECK-DAG: :[[@LINE+3]]:3: {{.*}}the counts come from the loop that made the histogram
  // CHECK-DAG: :[[@LINE+2]]: parallel=3 serial=0
  // REUSED: [[@LINE+1]]: guards-reused=1
  for (int i = 0; i < n; i++)
    out[next[key[i] >> 4]++] = i;
}

// Two keys change places between the loops.
KERNEL void edited(int n, int *restrict key, int *restrict size, int *restrict next,
                   int *restrict out) {
  for (int i = 0; i < n; i++)
    size[key[i] >> 4]++;
  starts(size, next);
  int first = key[0];
  key[0] = key[n - 1], key[n - 1] = first;
  // REUSED: [[@LINE+1]]: guards-reused=0
  for (int i = 0; i < n; i++)
    out[next[key[i] >> 4]++] = i;
}

// The rows' cursors are counted in one sweep, unless a row pointer steps back.
KERNEL void transpose(int n, const int *restrict ptr, const int *restrict col, int *restrict next,
                      int *restrict rows) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}indirect accesses are prefetched
  // CHECK-DAG: :[[@LINE+1]]: parallel=2 serial=1 guards-failed=1
  for (int i = 0; i < n; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      rows[next[col[k] % BUCKETS]++] = i;
}

SETUP static void spread_cursors(int gap) {
  for (int b = 0; b < BUCKETS; b++)
    counts[b] = gap * b;
}

SETUP int main(void) {
  reset();
  // The later calls add to the sizes of the first, so their buckets have room too.
  int size[BUCKETS] = {0};
  for (int call = 0; call < 3; call++) {
    permutation(idx, N);
    sort(N, (int[]){N, N - 9, 0}[call], idx, size, counts, ints);
    SHOW(ints);
    SHOW(counts);
  }
  edited(N, idx, size, counts, ints);
  SHOW(ints);

  for (int call = 0; call < 3; call++) {
    spread_cursors(call < 2 ? 120 : 20);
    ptr[N / 3] -= 20 * (call == 1);
    transpose(N, ptr, col, counts, ints);
    SHOW(ints);
    SHOW(counts);
  }
  return 0;
}
