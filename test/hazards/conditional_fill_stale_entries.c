// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The fill loop stores idx[i] = i only for active entries. The others keep
// old values that collide with the fresh ones.
#include "../Inputs/support.h"

enum { N = 300000 };
static volatile int size = N;
static int idx[N];
static char active[N];
static double a[N], b[N];

KERNEL void refresh(int n, const char *restrict active, int *restrict idx, const double *restrict b,
                    double *restrict a) {
  for (int i = 0; i < n; i++)
    if (active[i])
      idx[i] = i;
  for (int i = 0; i < n; i++)
    a[idx[i]] = b[i] - 0.99 * a[idx[i]];
}

int main(void) {
  int n = size;
  for (int round = 0; round < 12; round++) {
    for (int i = 0; i < n; i++) {
      idx[i] = n - 1 - i;
      active[i] = round == 0 || rnd(100) != 0;
      b[i] = rnd(1 << 20);
    }
    for (int pass = 0; pass < 2; pass++)
      refresh(n, active, idx, b, a);
    show(round == 0 ? "complete" : "stale", a, sizeof a);
  }
  return 0;
}
