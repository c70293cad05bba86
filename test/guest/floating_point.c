// Workers round and flush as the caller does, in both units, and their flags reach it. The
// runtime raises none itself, and leaves errno alone.
// RUN: %same %s | FileCheck %s
// CHECK-COUNT-2: floating_point.c:{{[0-9]+}}: parallel={{[1-9]}}

// With a trap enabled the loop is serial, so the handler runs on the program's own thread.
// RUN: compass-cc -O2 %s -lm -o %t
// RUN: %teams %t trap | FileCheck %s --check-prefix=TRAP
// TRAP: trapped on the main thread
// TRAP: parallel=0

#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <pmmintrin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1 << 17 };
static double a[N], divisor[N];
static long double wide[N];
static int perm[N];
static _Thread_local const char *thread = "a worker";

__attribute__((noinline)) void update(double *a, const double *divisor, const int *perm, int n) {
  for (int i = 0; i < n; i++)
    a[perm[i]] /= divisor[i];
}

__attribute__((noinline)) void update_wide(long double *a, const int *perm, int n) {
  for (int i = 0; i < n; i++)
    a[perm[i]] /= 3;
}

#pragma clang optimize off

static void trapped(int signal) {
  printf("trapped on %s\n", thread);
  exit(0);
}

// Only the last iteration has anything but 1 / 1.
static void divide(double dividend, double by) {
  for (int i = 0; i < N; i++) {
    perm[i] = i;
    a[i] = divisor[i] = 1;
    wide[i] = 3;
  }
  wide[N - 1] = a[N - 1] = dividend;
  divisor[N - 1] = by;
  feclearexcept(FE_ALL_EXCEPT);
  errno = 42;
  update(a, divisor, perm, N);
  int flags = fetestexcept(FE_ALL_EXCEPT);
  feclearexcept(FE_ALL_EXCEPT);
  update_wide(wide, perm, N);
  int wide_flags = fetestexcept(FE_ALL_EXCEPT);
  printf("%a %La %x %x %d\n", a[N - 1], wide[N - 1], flags, wide_flags, errno);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    thread = "the main thread";
    signal(SIGFPE, trapped);
    feenableexcept(FE_DIVBYZERO);
  }
  divide(3, 0);
  divide(3, 1);
  for (int mode = 0; mode < 3; mode++) {
    fesetround((int[]){FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}[mode]);
    divide(1, 3);
  }
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  divide(0x1p-1020, 0x1p10);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
  divide(0x1p-1030, 0x1p-40);
}
