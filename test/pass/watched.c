// A gather in a function of its own tests its reads as it goes, in place of a scan beforehand.
// RUN: %same -O2 %s | FileCheck %s
#include <stdio.h>

enum { N = 4000, WIDTH = 6 };
static int ptr[N + 1], col[WIDTH * N];
static double val[WIDTH * N], pool[2 * N];

#define PRODUCT(name)                                                                              \
  void name(int n, const int *p, const int *c, const double *v, const double *x, double *y) {      \
    for (int r = 0; r < n; r++) {                                                                  \
      double sum = y[r];                                                                           \
      for (int k = p[r]; k < p[r + 1]; k++)                                                        \
        sum += v[k] * x[c[k]];                                                                     \
      y[r] = sum / 4;                                                                              \
    }                                                                                              \
  }

// CHECK: watched.c:[[@LINE+1]]: parallel=4 serial=0 guards-failed=0 bodies={{.*}}watched
PRODUCT(apart)

// Only the last row reads the output, so every other row has been written and must be put back.
// CHECK: watched.c:[[@LINE+1]]: parallel=0 serial=4 guards-failed={{[1-9]}} bodies=original{{$}}
PRODUCT(meets_at_the_end)

// Calls through this pointer keep the arrays out of the compiler's sight.
static void (*volatile product)(int, const int *, const int *, const double *, const double *,
                                double *);

static void run(void) {
  for (int call = 0; call < 4; call++)
    product(N, ptr, col, val, pool, pool + N);
  double sum = 0;
  for (int r = 0; r < N; r++)
    sum = 0.999 * sum + pool[N + r];
  printf("%a\n", sum);
}

int main(void) {
  for (int r = 0; r < N; r++) {
    ptr[r + 1] = ptr[r] + 1 + r % WIDTH;
    pool[r] = pool[N + r] = 1.0 / (1 + r);
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      col[k] = 37 * k % N, val[k] = 1.0 / (3 + k % 7);
  }
  product = apart;
  run();
  col[ptr[N] - 1] = N;
  product = meets_at_the_end;
  run();
}
