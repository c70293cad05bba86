// A nest past the size limit is refused at once, and left as it was.
// RUN: clang -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - \
// RUN:   | opt -passes='sroa,loop-rotate,loop-simplify,lcssa' -S -o %t.ll
// RUN: %opt -passes=compass -compass-threads -pass-remarks-missed=compass -S %t.ll 2> %t.said \
// RUN:   | not grep compass_dispatch
// RUN: FileCheck %s < %t.said
// CHECK: Serial: the nest has more than 12000 instructions or 2000 memory accesses

#define TIMES_4(step) step step step step

void too_large(int n, unsigned *y) {
  for (int i = 0; i < n; i++) {
    unsigned h = y[i];
    TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(h = (h ^ h >> 7) * 77 + i;))))))
    y[i] = h;
  }
}
