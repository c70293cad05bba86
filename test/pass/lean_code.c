// What keeps compilation short: shared programs, one remark for all copies, no idle positions.
// RUN: compass-cc -O2 -S -emit-llvm %s -o %t.ll
// RUN: FileCheck %s --input-file %t.ll --implicit-check-not=DILocation \
// RUN:   --implicit-check-not='define {{.*}}@second.compass'
// RUN: compass-cc -O2 -g -S -emit-llvm %s -o - | FileCheck %s --check-prefix=DEBUG
// RUN: compass-cc -O2 -c -Rpass="compass|loop-vectorize" %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK --implicit-check-not=Guarded

// DEBUG: DILocation

static inline __attribute__((always_inline)) void copy(int n, const int *from, int *to) {
  // REMARK: :[[@LINE+1]]:3: remark: Guarded
  for (int i = 0; i < n; i++)
    to[i] = from[i] + 1;
}

// The second copy of the loop uses the programs of the first.
// CHECK-DAG: define {{.*}}@first.compass.line{{[0-9]+}}.plain(
// CHECK-DAG: @second.compass.line{{[0-9]+}} = private global
void first(int n, const int *from, int *to) { copy(n, from, to); }
void second(int n, const int *from, int *to) { copy(n, from, to); }

// The same instructions on the same line, but one tag says `long` and the other `long long`.
// CHECK-DAG: define {{.*}}@longs.compass.line{{[0-9]+}}.plain(
// CHECK-DAG: define {{.*}}@long_longs.compass.line{{[0-9]+}}.plain(
#define COPY(name, type)                                                                           \
  void name(int n, const type *from, type *to) {                                                   \
    for (int i = 0; i < n; i++)                                                                    \
      to[i] = from[i] + 1;                                                                         \
  }
#define BOTH COPY(longs, long) COPY(long_longs, long long)
// REMARK: :[[@LINE+1]]:1: remark: Guarded
BOTH;

// The passes after compass still know where they are when someone listens.
// REMARK: lean_code.c:{{[0-9]+}}:{{[0-9]+}}: remark: vectorized loop
