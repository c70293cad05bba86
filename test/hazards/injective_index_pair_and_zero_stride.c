// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The index array is always injective, yet the accesses collide: a[j] meets
// a[j + 1] of another iteration, and a zero stride maps every j to one place.
#include "../Inputs/support.h"

enum { N = 200000 };
static volatile int size = N;
static int idx[N];
static uint32_t a[2 * N];

KERNEL void mix_pairs(int n, const int *idx, uint32_t *restrict a) {
  for (int i = 0; i < n; i++) {
    a[idx[i]] = 3 * a[idx[i]] + (uint32_t)i;
    a[idx[i] + 1] ^= a[idx[i]];
  }
}

KERNEL void mix_strided(int n, long stride, const int *idx, uint32_t *restrict a) {
  for (int i = 0; i < n; i++)
    a[idx[i] * stride] = 7 * a[idx[i] * stride] + (uint32_t)i;
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++) {
    int j = rnd(i + 1);
    idx[i] = idx[j];
    idx[j] = 2 * i;
  }
  mix_pairs(n, idx, a);
  mix_strided(n, 1, idx, a);
  show("apart", a, sizeof a);
  for (int i = 0; i < n; i++)
    idx[i] /= 2;
  for (int round = 0; round < 9; round++) {
    mix_pairs(n, idx, a);
    show("adjacent", a, sizeof a);
    mix_strided(n, 0, idx, a);
    show("stride0", a, sizeof *a);
  }
  return 0;
}
