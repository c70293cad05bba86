// RUN: %same -O2 %s
// The first rows set lengths that later rows loop over. A later thread's trial sees what the
// workspace held before, which is just too little for any one row to make it give up.
#include "Inputs/hazard.h"

enum { WIDTH = 2, COLUMNS = 64, UNSET = 100000000 };
static int col[N * WIDTH], length[COLUMNS], out[N];
static unsigned char table[256];

KERNEL void walk(int n, int m, const int *col, int *length, int *out) {
  for (long i = 0; i < n; i++) {
    unsigned state = i;
    for (long k = i * m; k < i * m + m; k++)
      if (i < COLUMNS)
        length[col[k]] = 3;
      else
        for (int step = length[col[k]]; step > 0; step--)
          state = state * 5 + table[state >> 24];
    out[i] = state;
  }
}

SETUP int main(void) {
  for (int k = 0; k < N * WIDTH; k++)
    col[k] = k % COLUMNS;
  for (int at = 0; at < 256; at++)
    table[at] = rnd(256);
  for (int j = 0; j < COLUMNS; j++)
    length[j] = UNSET;
  walk(opaque(N), opaque(WIDTH), col, length, out);
  SHOW(out);
  return 0;
}
