// RUN: %same -O2 %s
// The loop keeps a pointer whose place in memory has since been cleared. Nothing may be loaded
// through the new value before the two have been compared.
#include "Inputs/hazard.h"

static int flag[N], width = 3;
static double y[4 * N];

KERNEL void rows(int n, int **place, int **other, const int *flag, double *y) {
  int *length = *place;
  *other = NULL;
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < *length; k++)
      y[4 * i + k] += i;
    if (flag[i])
      length = *place;
  }
}

SETUP int main(void) {
  int *length = &width;
  rows(N, &length, &length, flag, y);
  SHOW(y);
  return 0;
}
