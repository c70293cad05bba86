// RUN: %same -O2 %s
// A loop may wait for the next only while the two meet in iterations of the same number. Here they
// also meet one element or one byte off, from opposite ends, and with a loop between them.
#include "Inputs/hazard.h"

static unsigned pool[8 * N];

KERNEL void forwards(long n, unsigned *a, const unsigned *b, unsigned *c) {
  for (long i = 0; i < n; i++)
    a[i] = a[i] * 3 + 1;
  for (long i = 0; i < n; i++)
    c[i] += b[i];
}

KERNEL void backwards(long n, unsigned *a, const unsigned *b, unsigned *c) {
  for (long i = 0; i < n; i++)
    a[i] = a[i] * 5 + 1;
  for (long i = 0; i < n; i++)
    c[i] += b[-i];
}

KERNEL void bytes(long n, unsigned *a, const unsigned *b, unsigned *c) {
  for (long i = 0; i < n; i++)
    a[i] = a[i] * 7 + 1;
  for (long i = 0; i < n; i++)
    c[i] += ((const unsigned char *)b)[i + 3];
}

KERNEL void third_overwrites(long n, unsigned *a, const unsigned *b, unsigned *c) {
  for (long i = 0; i < n; i++)
    c[i] ^= b[i];
  for (long i = 0; i < n; i++)
    c[i] *= 9;
  for (long i = 0; i < n; i++)
    a[i] += c[i];
}

// The second loop is shorter, and carries a sum.
KERNEL void shorter(long n, unsigned *a, const unsigned *b, unsigned *c) {
  unsigned sum = 0;
  if (n < 2)
    return;
  for (long i = 0; i < n; i++)
    a[i] = a[i] * 11 + 1;
  for (long i = 0; i < n - 1; i++) {
    c[i] += i;
    sum += b[i];
  }
  c[0] = sum;
}

SETUP int main(void) {
  void (*const kernels[])(long, unsigned *, const unsigned *,
                          unsigned *) = {forwards, backwards, bytes, third_overwrites, shorter};
  const int shifts[] = {0, 1, -1, N - 1, N, 1 - N, -N, 2 * N - 2, 3 * N};
  unsigned *a = pool + 2 * N;
  random_keys((int *)pool, 8 * N, 1 << 24);
  for (int kernel = 0; kernel < 5; kernel++)
    for (int shift = 0; shift < 9; shift++) {
      for (int call = 0; call < 2; call++)
        kernels[kernel](N, a, a + shifts[shift], pool + 7 * N);
      SHOW(pool);
    }
  return 0;
}
