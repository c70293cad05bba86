// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// One entry of the row pointer steps backwards, so one row is empty and the
// next one covers the entries of many earlier rows a second time.
#include "../Inputs/support.h"

enum { ROWS = 120120, NNZ = 6 * ROWS };
static volatile int size = ROWS;
static int ptr[ROWS + 1];
static float val[NNZ], shift[ROWS];

KERNEL void shift_rows(int n, const int *ptr, const float *shift, float *val) {
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      val[k] = shift[r] - 0.99f * val[k];
}

int main(void) {
  int n = size;
  for (int r = 0; r < n; r++) {
    ptr[r + 1] = ptr[r] + 1 + rnd(6);
    shift[r] = (float)rnd(10000);
  }
  shift_rows(n, ptr, shift, val);
  show("monotone", val, sizeof val);
  for (int round = 1; round <= 28; round++) {
    int parts = 2 + round % 7;
    int at = n / parts * (1 + rnd(parts - 1)), saved = ptr[at];
    ptr[at] = ptr[at - 2000];
    shift_rows(n, ptr, shift, val);
    if (round % 14 == 0)
      show("decrease", val, sizeof val);
    ptr[at] = saved;
  }
  return 0;
}
