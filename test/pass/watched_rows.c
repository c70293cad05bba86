// Watched loops that write through a list or by a stride, or that keep an ordered sum. A failed
// test puts back just what was written.
// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
#include "Inputs/cases.h"

#define ROW(r)                                                                                     \
  double sum = y[r];                                                                               \
  for (int k = ptr[i]; k < ptr[i + 1]; k++)                                                        \
    sum += val[k] * x[col[k]];                                                                     \
  y[r] = sum / 4

#define LISTED(name)                                                                               \
  __attribute__((weak)) double name(int n, int step, const double *x, double *y) {                 \
    for (int i = 0; i < n; i++) {                                                                  \
      ROW(idx[i]);                                                                                 \
    }                                                                                              \
    return step;                                                                                   \
  }

#define STRIDED(name)                                                                              \
  __attribute__((weak)) double name(int n, int step, const double *x, double *y) {                 \
    for (long i = 0; i < n; i++) {                                                                 \
      ROW(i * step);                                                                               \
    }                                                                                              \
    return step;                                                                                   \
  }

#define NORMED(name)                                                                               \
  __attribute__((weak)) double name(int n, int step, const double *x, double *y) {                 \
    double norm = step;                                                                            \
    for (int i = 0; i < n; i++) {                                                                  \
      ROW(i);                                                                                      \
      norm += sum * sum;                                                                           \
    }                                                                                              \
    return norm;                                                                                   \
  }

// CHECK: :[[@LINE+1]]: parallel=4 serial=0 guards-failed=0 bodies={{.*}}watched
LISTED(listed)
// CHECK: :[[@LINE+1]]: parallel=0 serial=4 guards-failed={{[1-9]}}{{.*}} bodies=original{{$}}
LISTED(listed_and_read)
// Each chunk would have to copy all of the output, so the guards run.
// CHECK: :[[@LINE+1]]: parallel=4 serial=0 guards-failed=2 bodies=plain{{$}}
LISTED(shuffled)
// CHECK: :[[@LINE+1]]: parallel=4 serial=0 guards-failed=0 bodies={{.*}}watched
STRIDED(strided)
// CHECK: :[[@LINE+1]]: parallel=0 serial=4 guards-failed={{[1-9]}}{{.*}} bodies=original{{$}}
STRIDED(strided_and_read)
// CHECK: :[[@LINE+1]]: parallel=4 serial=0 guards-failed=0 bodies={{.*}}watched
NORMED(normed)
// CHECK: :[[@LINE+1]]: parallel=0 serial=4 guards-failed={{[1-9]}}{{.*}} bodies=original{{$}}
NORMED(normed_and_read)

SETUP static void run(double (*kernel)(int, int, const double *, double *)) {
  for (int call = 0; call < 4; call++)
    printf("%a\n", kernel(N, 3, x, x + N));
  SHOW(x);
}

SETUP int main(void) {
  reset();
  run(shuffled);
  for (int i = 0; i < N; i++)
    idx[i] = i + i / 5;
  run(listed);
  run(strided);
  run(normed);
  // A row near the end reads the output, so most others have been written by then.
  col[ptr[N - 9]] = N + 6;
  run(listed_and_read);
  run(strided_and_read);
  run(normed_and_read);
  return 0;
}
