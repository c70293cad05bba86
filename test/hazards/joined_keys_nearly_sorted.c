// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Keys and a list are walked together only if both rise strictly. Here a few repeat or step back,
// the list's narrow elements pass their sign bit, and both arrays end at a page's end.
#include "Inputs/hazard.h"

enum { ROWS = 1500 };
static int key_ptr[ROWS + 1], list_ptr[ROWS + 1];
static double y[40 * ROWS];

KERNEL void match(int n, const int *key_ptr, const int *list_ptr, const int *keys,
                  const uint16_t *list, double *y) {
  // CHECK: sorted.c:[[@LINE+1]]: parallel={{.*}}merge
  for (int i = 0; i < n; i++)
    for (long p = key_ptr[i]; p < key_ptr[i + 1]; p++)
      for (long q = list_ptr[i]; q < list_ptr[i + 1]; q++)
        if (keys[p] == list[q])
          y[p] = y[p] / 3 + q;
}

SETUP static int step(void) { return rnd(60) ? 1 + rnd(3) : -rnd(3); }

SETUP int main(void) {
  for (int call = 0; call < 3; call++) {
    row_pointers(key_ptr, ROWS, 0, call == 1 ? 40 : 12);
    row_pointers(list_ptr, ROWS, 0, call == 2 ? 40 : 12);
    int *keys = fenced(key_ptr[ROWS] * sizeof *keys);
    uint16_t *list = fenced(list_ptr[ROWS] * sizeof *list);
    for (int i = 0; i < ROWS; i++) {
      int first = i % 3 * 32768 - 10;
      for (int p = key_ptr[i], key = first; p < key_ptr[i + 1]; p++)
        keys[p] = key += step();
      for (int q = list_ptr[i], key = first; q < list_ptr[i + 1]; q++)
        list[q] = key += step();
    }
    match(ROWS, key_ptr, list_ptr, keys, list, y);
    SHOW(y);
  }
  return 0;
}
