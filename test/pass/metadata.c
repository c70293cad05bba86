// Parallel metadata goes on what is proved or has passed its guard, and changes no result.
// RUN: %ir %s | %opt -passes=compass -compass-threads -S -o %t.ll
// RUN: FileCheck %s < %t.ll
// RUN: clang -O3 -march=skylake-avx512 -fpass-plugin=%plugin -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=FINAL

// LLVM would make a gather and a scatter of this loop, which lose.
// CHECK-LABEL: define {{.*}} @proved(
// CHECK: load double, {{.*}} !llvm.access.group ![[GROUP:[0-9]+]]
// CHECK: store double {{.*}} !llvm.access.group ![[GROUP]]
// CHECK: br {{.*}} !llvm.loop ![[LOOP:[0-9]+]]
// FINAL-LABEL: define {{.*}} @proved(
// FINAL-NOT: llvm.masked
void proved(int n, const int *restrict idx, const double *restrict x, double *restrict y) {
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[idx[i]];
}

// The iterations of the original loop may depend on each other: it runs when the guard has failed.
// CHECK-LABEL: define {{.*}} @fallback(
// CHECK-NOT: llvm.access.group
// FINAL-LABEL: define {{.*}} @fallback(
void fallback(int n, const int *idx, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[idx[i]];
}

// All iterations share the one stack slot of `bins`.
// CHECK-LABEL: define {{.*}} @local(
// CHECK-NOT: llvm.access.group
void local(int n, const int *restrict key, double *restrict y) {
  for (int i = 0; i < n; i++) {
    double bins[8] = {0};
    bins[key[i] & 7] = i;
    y[i] = bins[key[i + 1] & 7];
  }
}

// The outer loop is marked. Its sums stay scalar, or each in a lane of its own.
// CHECK-LABEL: define {{.*}} @sums(
// CHECK: store double {{.*}} !llvm.access.group
// FINAL-LABEL: define {{.*}} @sums(
// FINAL-NOT: {{vector.reduce|reassoc}}
void sums(int n, int m, const double *restrict a, double *restrict y) {
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long k = 0; k < m; k++)
      sum += a[i * m + k];
    y[i] = sum;
  }
}

// CHECK-LABEL: define {{.*}} @fallback.compass.line{{[0-9]+}}.plain(
// CHECK: store double {{.*}} !alias.scope {{.*}} !llvm.access.group
// CHECK: ![[LOOP]] = distinct {{.*}} ![[PARALLEL:[0-9]+]], ![[WIDTH:[0-9]+]], !{{[0-9]+}}}
// CHECK-DAG: ![[PARALLEL]] = !{!"llvm.loop.parallel_accesses", ![[GROUP]]}
// CHECK-DAG: ![[WIDTH]] = !{!"llvm.loop.vectorize.width", i32 1}
