// Bodies that are faster on one core. A forced run gives each body of a loop some of the chunks.
// RUN: %same -g %s | FileCheck %s --check-prefixes=CHECK,THREADS
//
// The plugin alone makes merges and lanes too, and the program needs no library of compass's.
// RUN: clang -O2 -g -fpass-plugin=%plugin -Rpass=compass %s -o %t.alone 2>&1 \
// RUN:   | grep remark: | FileCheck %s
// RUN: llvm-nm %t.alone | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not=compass_ \
// RUN:   --implicit-check-not=kmpc
// RUN: clang -O2 %s -o %t.plain && %t.plain > %t.expected && %t.alone | diff %t.expected -
// SYMBOLS-DAG: search.compass.line{{[0-9]+}}.merge
// SYMBOLS-DAG: products.compass.line{{[0-9]+}}.lanes
#include "Inputs/cases.h"
#include <sys/mman.h>

// An unsorted list needs no fallback. One that the loop writes does.
KERNEL void search(int n, int m, const int *key, const int *list, int *found) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}searches of sorted lists become merges
  // THREADS-DAG: :[[@LINE+1]]: parallel=3 serial=1 {{.*}}merge
  for (int i = 0; i < n; i++)
    for (int k = 0; k < m; k++)
      if (list[k] == key[i])
        found[i] += k + 1;
}

// A search that stops early learns the list's order as it goes.
KERNEL void first_hit(int n, int m, const int *key, const int *list, int *found) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}searches of sorted lists become merges
  // THREADS-DAG: :[[@LINE+1]]: parallel=3 serial=0 {{.*}}merge
  for (int i = 0; i < n; i++)
    for (int k = 0; k < m; k++)
      if (list[k] == key[i]) {
        found[i] += k + 1;
        break;
      }
}

// Keys and list are walked together if both rise strictly.
KERNEL void common(int n, int m, const int *ptr, const int *key, const int *list, const double *x,
                   double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}searches of sorted lists become merges
  // THREADS-DAG: :[[@LINE+1]]: parallel=4 serial=0 {{.*}}merge
  for (int i = 0; i < n; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      for (int l = 0; l < m; l++)
        if (list[l] == key[k])
          y[k] += x[l];
}

// Neither the rows nor the depth fill the last group of lanes.
KERNEL void products(int n, int depth, const double *a, const double *v, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}ordered sums run side by side in SIMD lanes
  // THREADS-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1 {{.*}}lanes
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long k = 0; k < depth; k++)
      sum += a[i * depth + k] * v[k];
    y[i] = sum;
  }
}

// The lanes look ahead for their next rows, but not past the last index.
KERNEL void sampled(int n, long depth, const int *idx, const double *a, const double *v,
                    double *y) {
  // THREADS-DAG: :[[@LINE+1]]: parallel=2 serial=1 {{.*}}lanes
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (long k = 0; k < depth; k++)
      sum += a[idx[i] * depth + k] * v[k];
    y[i] = sum;
  }
}

// The indices end at an inaccessible page, which looking ahead must not reach.
KERNEL void gather(int n, const int *idx, const double *x, double *y) {
  // THREADS-DAG: :[[@LINE+2]]:3: {{.*}}indirect accesses are prefetched
  // THREADS-DAG: :[[@LINE+1]]: parallel=2 serial=1 guards-failed=1
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[idx[i]];
}

SETUP int main(void) {
  reset();
  // The list has repeats, then rises strictly, and is then spoilt in one place.
  random_keys(col, N, 620);
  for (int call = 0; call < 3; call++) {
    row_pointers(ptr, 200, call ? 2 : 0, 4);
    if (call == 2)
      ptr[100] = 1;
    search(N, 200, col, ptr, ints);
    first_hit(N, 200, col, ptr, ints);
  }
  SHOW(ints);
  search(60, 200, col, ptr, ptr);
  SHOW(ptr);

  // Rows of keys rise strictly, then one has a repeat, one steps back, and the list has a repeat.
  row_pointers(ptr, 300, 0, 20);
  for (int i = 0; i < 300; i++)
    row_pointers(col + ptr[i], 20, 1, 5);
  row_pointers(idx, 30, 1, 3);
  for (int call = 0; call < 4; call++) {
    common(300, 30, ptr, col, idx, x, y);
    SHOW(y);
    for (int k = 7; k < ptr[300]; k += 31)
      col[k] = col[k - 1 - call];
    idx[9] = idx[9 - (call == 2)];
  }

  products(101, 13, val, x, y);
  SHOW(y);
  products(101, 13, val, y, y);
  SHOW(y);

  int *fenced = mmap(0, 2 * sizeof(int[N]), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mprotect(fenced, sizeof(int[N]), PROT_READ | PROT_WRITE) != 0)
    abort();
  permutation(fenced, N);
  gather(N, fenced, x, y);
  gather(16, fenced + N - 16, x, y);
  sampled(N, 7, fenced, val, x, y);
  sampled(150, 7, fenced + N - 150, val, x, y);
  SHOW(y);
  sampled(N, 7, fenced, y, x, y);
  gather(N, fenced, y, y);
  SHOW(y);
  return 0;
}
