// RUN: %same -O2 %s
// A serial loop with a search stores to its own list, but only because an earlier iteration has
// changed a real number that decides so.
#include "Inputs/hazard.h"

static int key[N], list[64], found[N];
static double level[N + 1];

KERNEL void search(int n, int m, const int *key, const int *list, int *restrict found, int *patch,
                   const double *level, double *next) {
  unsigned state = 1;
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < m; k++)
      if (list[k] == key[i])
        found[k] = state = state * 31 + k;
    if (level[i] > 100)
      patch[key[i] & 63] = 0;
    next[i] = level[i] + 1;
  }
}

SETUP int main(void) {
  row_pointers(list, 63, 1, 3);
  random_keys(key, N, 128);
  search(512, 64, key, list, found, list, level, level + 1);
  SHOW(found);
  return 0;
}
