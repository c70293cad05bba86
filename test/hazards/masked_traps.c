// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A division or a load would trap, but only in iterations that skip it. Checks and hoisted values
// must skip it too.
#include "Inputs/hazard.h"

static int perm[N], num[N], den[N], ptr[N + 1];
static char mask[N];
static double y[N];

KERNEL void quotient_index(int n, const char *mask, const int *num, const int *den, double *y) {
  for (int i = 0; i < n; i++)
    if (mask[i])
      y[num[i] / den[i]] = 0.5 * y[num[i] / den[i]] + i;
}

KERNEL void invariant_divisor(int n, const char *mask, const int *perm, int a, int b, double *y) {
  for (int i = 0; i < n; i++)
    if (mask[i])
      y[perm[i] + a % b] += i;
}

KERNEL void invariant_load(int n, const int *ptr, const int *offset, double *y) {
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      y[k + *offset] += r;
}

KERNEL void optional_arrays(int n, const int *p, const int *const *weights, double *y) {
  for (int i = 0; i < n; i++)
    y[p ? p[i] : i] += weights[i] ? *weights[i] : 1;
}

KERNEL void stops_before_zero(int n, const int *num, const int *den, double *y) {
  for (int i = 0; i < n && num[i] >= 0; i++)
    y[num[i] / den[i]] += i;
}

SETUP int main(void) {
  static const int *weights[N];
  int zero = 0;
  permutation(perm, N);
  for (int i = 0; i < N; i++) {
    mask[i] = rnd(4) != 0;
    den[i] = mask[i] ? 1 + rnd(5) : -rnd(2);
    num[i] = mask[i] ? perm[i] * den[i] : INT32_MIN;
    weights[i] = mask[i] ? &den[i] : NULL;
  }
  quotient_index(N, mask, num, den, y);
  invariant_divisor(N, mask, perm, 6, 3, y);
  optional_arrays(N, perm, weights, y);
  optional_arrays(N, NULL, weights, y);
  stops_before_zero(N, num, den, y);
  SHOW(y);
  memset(mask, 0, N);
  invariant_divisor(N, mask, NULL, 6, 0, NULL);
  invariant_divisor(N, mask, NULL, INT32_MIN, -1, NULL);
  invariant_load(N, ptr, NULL, NULL);
  row_pointers(ptr, N, 0, 1);
  invariant_load(N, ptr, &zero, y);
  SHOW(y);
  return 0;
}
