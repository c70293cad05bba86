// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A cursor is read twice, and the store between the two reads may be to the cursor itself.
#include "Inputs/hazard.h"

static int key[N], cells[3 * N];
static double y[3 * N];

KERNEL void place(int n, const int *key, int *next, int *out, double *y) {
  for (int i = 0; i < n; i++) {
    out[next[key[i]]] = i;
    y[next[key[i]]] += i;
    next[key[i]]++;
  }
}

SETUP int main(void) {
  for (int apart = 0; apart < 2; apart++) {
    for (int i = 0; i < N; i++)
      key[i] = N - 1 - i, cells[i] = i;
    place(N, key, cells, cells + apart * N, y);
    SHOW(cells), SHOW(y);
  }
  return 0;
}
