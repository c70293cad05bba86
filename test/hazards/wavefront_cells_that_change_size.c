// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// The inspector cuts an array into cells by its first accesses. Later ones split those cells, cover
// many, or are empty, and more blocks read one element than a group of cells remembers.
#include "Inputs/hazard.h"

enum { SIDE = 128, MOST = 700 };
static int from[N], to[N], bytes[N];
static unsigned char data[8 * N + MOST];

KERNEL void move(int n, const int *from, const int *to, const int *bytes,
                 unsigned char *restrict data) {
  // CHECK: size.c:[[@LINE+1]]: parallel={{.*}}wavefront
  for (int i = 0; i < n; i++)
    memmove(data + to[i], data + from[i], bytes[i]);
}

SETUP int main(void) {
  for (int i = 0; i < N; i++) {
    int is_odd = i > N / 4 && rnd(8) == 0;
    from[i] = i % 5 == 0 || i < SIDE ? 0 : 8 * (i - SIDE) + is_odd * rnd(8);
    to[i] = i % (N / 3) == N / 3 - 1 ? 0 : 8 * i + is_odd * rnd(8);
    bytes[i] = is_odd ? rnd(rnd(16) ? 4 : MOST) : 8;
  }
  for (int call = 0; call < 6; call++) {
    for (size_t at = 0; at < sizeof data; at++)
      data[at] = rnd(256);
    move(N, from, to, bytes, data);
    SHOW(data);
  }
  return 0;
}
