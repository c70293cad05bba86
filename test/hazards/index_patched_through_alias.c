// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// An identity index array is patched between its fill and its use: once by a
// direct store, once through a second pointer that may refer to it.
#include "../Inputs/support.h"

enum { N = 240240 };
static volatile int size = N;
static int idx[N], other[N];
static float a[N];

KERNEL void patch_direct(int n, int at, int to, int *restrict idx, float *restrict a) {
  for (int i = 0; i < n; i++)
    idx[i] = i;
  idx[at] = to;
  for (int i = 0; i < n; i++)
    a[idx[i]] = 0.5f * a[idx[i]] + (float)(i % 1001);
}

KERNEL void patch_alias(int n, int *idx, int *marks, float *restrict a) {
  for (int i = 0; i < n; i++)
    idx[i] = i;
  for (int i = 0; i < n; i += 97)
    marks[i] = n - 1 - i;
  for (int i = 0; i < n; i++)
    a[idx[i]] = 0.25f * a[idx[i]] + (float)(i % 997);
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++)
    a[i] = (float)rnd(1000);
  patch_direct(n, 5, 5, idx, a);
  patch_alias(n, idx, other, a);
  show("intact", a, sizeof a);
  for (int parts = 2; parts <= 6; parts++) {
    patch_direct(n, n / parts, n / parts - 1, idx, a);
    show("direct", a, sizeof a);
    patch_alias(n, idx, idx, a);
    show("alias", a, sizeof a);
  }
  return 0;
}
