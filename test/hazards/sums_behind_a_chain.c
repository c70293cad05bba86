// RUN: %same -g -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// An ordered sum runs chunk by chunk behind the loop before it. It must hand every carried value
// from chunk to chunk, and wait for the whole loop when it reads another chunk's elements.
#include "Inputs/hazard.h"

static double x[N + 3], y[N + 3];
static int keys[N + 3];

// The first `before` is loaded ahead of the loop that may overwrite it.
KERNEL void neighbours(int n, double *y, const double *z) {
  double before = z[0], sum = 0;
  for (int i = 0; i < n; i++)
    y[i] = y[i] / 3 + x[i];
  // CHECK-DAG: :[[@LINE+1]]: parallel={{.*}}trailing
  for (int i = 0; i < n; i++) {
    sum += before * z[i + 1];
    before = z[i + 1];
  }
  printf("%a %a\n", sum, before);
}

// The same for an index.
KERNEL void last_key(int n, int *keys, const int *from) {
  int key = from[0];
  for (int i = 0; i < n; i++)
    keys[i] = (keys[i] * 5 + 1) & 4095;
  double sum = 0;
  for (int i = 0; i < n; i++) {
    sum += x[key];
    key = from[i + 1];
  }
  printf("%a %d\n", sum, key);
}

KERNEL void backwards(int n, double *y, const double *z) {
  for (int i = n - 1; i >= 0; i--)
    y[i] = y[i] / 3 + x[i];
  double sum = 0;
  // CHECK-DAG: :[[@LINE+1]]: parallel={{.*}}trailing
  for (int i = n - 1; i >= 0; i--)
    sum += z[i];
  printf("%a\n", sum);
}

// Equal addresses are not enough when the two loops run in opposite directions.
KERNEL void against(int n, double *y, const double *z) {
  for (int i = 0; i < n; i++)
    y[i] = y[i] / 3 + x[i];
  double sum = 0, term = 0;
  for (int i = n - 1; i >= 0; i--)
    sum += term = z[i] * 3;
  printf("%a %a\n", sum, term);
}

SETUP int main(void) {
  random_reals(x, N + 3);
  random_reals(y, N + 3);
  random_keys(keys, N + 3, N);
  const int counts[] = {N, N - 5, 70, 3, 1};
  for (int call = 0; call < 5 * 6; call++) {
    int n = counts[call / 6], shift = call / 2 % 3;
    neighbours(n, y + 1, y + shift);
    last_key(n, keys + 1, keys + shift);
    backwards(n, y + 1, y + shift);
    against(n, y + 1, y + shift);
  }
  SHOW(y);
  SHOW(keys);
  return 0;
}
