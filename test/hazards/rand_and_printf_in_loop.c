// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The array accesses are independent, but rarely taken branches call rand and
// printf, whose effects must happen in iteration order.
#include "../Inputs/support.h"

enum { N = 400000 };
static volatile int size = N;
static int perm[N], in[N], out[N];

KERNEL void repair(int n, const int *perm, const int *in, int *restrict out) {
  for (int i = 0; i < n; i++)
    out[perm[i]] = in[i] < 0 ? rand() % 1000 : in[i];
}

KERNEL void report(int n, const int *perm, const int *in, int *restrict out) {
  for (int i = 0; i < n; i++) {
    out[perm[i]] += in[i];
    if (in[i] == -2)
      printf("marker at %d\n", i);
  }
}

int main(void) {
  int n = size;
  srand(7);
  for (int round = 0; round < 6; round++) {
    for (int i = 0; i < n; i++) {
      perm[i] = (int)(7L * i % n);
      in[i] = round > 0 && rnd(50) == 0 ? -1 : rnd(1000);
      if (round > 0 && i % 40001 == 40000)
        in[i] = -2;
    }
    repair(n, perm, in, out);
    report(n, perm, in, out);
    show("out", out, sizeof out);
  }
  return 0;
}
