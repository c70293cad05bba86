// RUN: %same -O2 %s
// The key is wider than a word. One above every word says nothing of the small keys after it.
#include "Inputs/hazard.h"

enum { LENGTH = 16 };
static long list[N + LENGTH];
static __int128 keys[LENGTH];
static double x[N + LENGTH], y[N];

KERNEL void look_up(int n, int m, const __int128 *keys, const long *list, const double *x,
                    double *y) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < m; k++) {
      __int128 key = keys[k];
      for (long j = i; j < i + m; j++)
        if (list[j] == key)
          y[i] += x[list[j]];
    }
}

SETUP int main(void) {
  for (int i = 0; i < N + LENGTH; i++)
    list[i] = i;
  for (int k = 0; k < LENGTH; k++)
    keys[k] = k % 2 ? 700 * k : (__int128)k << 64;
  random_reals(x, N + LENGTH);
  for (int call = 0; call < 4; call++)
    look_up(opaque(N), opaque(LENGTH), keys, list, x, y);
  SHOW(y);
  return 0;
}
