// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The index array is a permutation except that its very last entry repeats an
// earlier one, and the two updates of that element do not commute.
#include "../Inputs/support.h"

enum { N = 120120 };
static volatile int size = N;
static int perm[N], steps[N];
static uint32_t a[N];

KERNEL void update(int n, const int *perm, const int *steps, uint32_t *a) {
  for (int i = 0; i < n; i++) {
    uint32_t v = (uint32_t)i;
    for (int s = 0; s < steps[i]; s++)
      v = (v ^ (v >> 7)) * 2654435761u;
    a[perm[i]] = 3 * a[perm[i]] + v;
  }
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++) {
    int j = rnd(i + 1);
    perm[i] = perm[j];
    perm[j] = i;
    steps[i] = i < n / 4 ? 64 : 1;
  }
  update(n, perm, steps, a);
  show("permutation", a, sizeof a);
  for (int round = 0; round < 9; round++) {
    perm[n - 1] = perm[n / (2 + round % 3) - 1];
    update(n, perm, steps, a);
    show("duplicate", a, sizeof a);
  }
  return 0;
}
