// The loops of the COMPASS paper's first three figures are proved where their fill is in sight,
// by inlining or by a full-LTO link, and guarded where it is in another file.
// RUN: %same -g -DIN_SIGHT %s | FileCheck %s --check-prefixes=CHECK,SEEN
// RUN: %same -g %s %S/Inputs/fills.c | FileCheck %s --check-prefixes=CHECK,HIDDEN
// RUN: %same -g -flto %s %S/Inputs/fills.c -fuse-ld=lld | FileCheck %s --check-prefixes=CHECK,SEEN
#include "Inputs/cases.h"

#ifdef IN_SIGHT
#include "Inputs/fills.c"
#else
int gather_rows(int n, const int *ptr, int *rows);
void start_segments(int n, const int *lengths, int *starts);
#endif

KERNEL void listed_rows(int n) {
  int count = gather_rows(n, ptr, idx);
  // SEEN-DAG: :[[@LINE+3]]:3: {{.*}}Proved: {{.*}} uses that `idx`
  // HIDDEN-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that `idx` is injective
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=0 guards-failed=0
  for (int i = 0; i < count; i++) {
    double sum = y[idx[i]];
    for (int k = ptr[idx[i]]; k < ptr[idx[i] + 1]; k++)
      sum += val[k] * x[col[k]];
    y[idx[i]] = sum;
  }
}

KERNEL void buckets(int n) {
  start_segments(n, col, counts);
  // SEEN-DAG: :[[@LINE+3]]:3: {{.*}}Proved: {{.*}} uses that `counts` is monotone
  // HIDDEN-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that `counts` is monotone
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=0 guards-failed=0
  for (int i = 0; i < n; i++)
    for (int k = counts[i]; k < counts[i + 1]; k++)
      ints[k] = i - ints[k] / 2;
}

KERNEL void sampled_products(int n, int depth) {
  start_segments(n, col, counts);
  // SEEN-DAG: :[[@LINE+3]]:3: {{.*}}Proved: {{.*}} uses that `counts` is monotone
  // HIDDEN-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: checks that `counts` is monotone
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=0 guards-failed=0
  for (int i = 0; i < n; i++)
    for (int k = counts[i]; k < counts[i + 1]; k++) {
      double sum = 0;
      for (int t = 0; t < depth; t++)
        sum += x[i * depth + t] * x[col[k] * depth + t];
      y[k] = sum * val[k];
    }
}

SETUP int main(void) {
  reset();
  listed_rows(opaque(N));
  SHOW(y);
  buckets(opaque(N));
  SHOW(ints);
  sampled_products(opaque(N), opaque(7));
  SHOW(y);
  return 0;
}
