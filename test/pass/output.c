// The pass leaves valid IR with its debug information, and the same bytes in every build.
// RUN: %ir %s | %opt -passes='compass,default<O2>' -compass-threads -S | FileCheck %s
// RUN: for file in copies carried; do \
// RUN:   %ir %S/$file.c | %opt -passes=compass -compass-threads -disable-output || exit; done
// RUN: for copy in 1 2; do compass-cc -O2 -g -c %S/schedules.c -o %t.$copy.o || exit; done
// RUN: cmp %t.1.o %t.2.o
// RUN: llvm-dwarfdump --verify %t.1.o

// A body is named after its function and line, and a debugger sees the source inlined into it.
// CHECK: define internal {{.*}} @update.compass.line[[@LINE+6]].plain({{.*}} !dbg ![[OWN:[0-9]+]]
// CHECK: store double {{.*}} !dbg ![[STORE:[0-9]+]]
// CHECK: ![[OWN]] = distinct !DISubprogram(name: "update.compass.line[[@LINE+4]].plain"
// CHECK: ![[STORE]] = !DILocation(line: [[@LINE+4]], {{.*}} inlinedAt:

void update(int n, const int *idx, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[idx[i]];
}
