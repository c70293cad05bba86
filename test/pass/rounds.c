// A loop that may need a trial tells the runtime how often the loop around it will call it.
// RUN: compass-cc -O2 -S -emit-llvm %s -o - | FileCheck %s

#define PRODUCT                                                                                    \
  for (int i = 0; i < n; i++)                                                                      \
    for (int k = ptr[i], end = ptr[i]; k < ptr[i + 1]; k++)                                        \
      if (mark[col[k]] != i) {                                                                     \
        mark[col[k]] = i;                                                                          \
        out[end++] = col[k];                                                                       \
      }

int is_done(void);

// CHECK-LABEL: define {{.*}}@counted(
// CHECK: store i64 4321,
// CHECK: call i64 @compass_dispatch
void counted(int n, const int *ptr, const int *col, int *mark, int *out) {
  for (int round = 0; round < 4321; round++) {
    is_done();
    PRODUCT
  }
}

// CHECK-LABEL: define {{.*}}@converges(
// CHECK-NOT: store i64 4321,
// CHECK: call i64 @compass_dispatch
int converges(int n, const int *ptr, const int *col, int *mark, int *out) {
  for (int round = 0; round < 4321; round++) {
    PRODUCT
    if (is_done())
      break;
  }
  return is_done();
}

// CHECK-LABEL: define {{.*}}@now_and_then(
// CHECK-NOT: store i64 4321,
// CHECK: call i64 @compass_dispatch
void now_and_then(int n, const int *ptr, const int *col, int *mark, int *out) {
  for (int round = 0; round < 4321; round++) {
    is_done();
    if (round % 1000 == 0)
      PRODUCT
  }
}
