// RUN: %same -O2 %s | FileCheck %s
// RUN: %same -O3 -march=native %s
// Unrolled sums whose lanes load several elements of a row at once. Rows end at a page that cannot
// be read, wrap round, or are the loop's own output.
#include "Inputs/hazard.h"

enum { DEPTH = 22, ROWS = 3001 };

#define EACH(t) _Pragma("clang loop unroll(full)") for (int t = 0; t < DEPTH; t++)

KERNEL void gathered(int n, const int *col, const float *h, float *p) {
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}ordered sums run side by side in SIMD lanes
  for (int i = 0; i < n; i++) {
    float sum = 0;
    EACH(t) sum += h[col[i] * DEPTH + t];
    p[i] = sum;
  }
}

KERNEL void wrapped(int n, const uint8_t *first, const float *h, float *p) {
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}ordered sums run side by side in SIMD lanes
  for (long i = 0; i < n; i++) {
    float sum = 0;
    EACH(t) sum += h[(uint8_t)(first[i] + t)] * h[i * DEPTH + t];
    p[i] = sum;
  }
}

KERNEL void scaled(int n, const float *h, float *p) {
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}ordered sums run side by side in SIMD lanes
  for (long i = 0; i < n; i++) {
    float sum = 0;
    EACH(t) sum += h[i * DEPTH + t];
    EACH(t) p[i * DEPTH + t] = h[i * DEPTH + t] / sum + p[i * DEPTH + (t + 1) % DEPTH];
  }
}

SETUP int main(void) {
  int *col = fenced(ROWS * sizeof *col);
  float *h = fenced(ROWS * DEPTH * sizeof *h);
  static float p[ROWS * DEPTH];
  for (int k = 0; k < ROWS * DEPTH; k++)
    h[k] = (1 + rnd(1000)) / 997.0f;
  random_keys(col, ROWS, ROWS);
  col[ROWS - 1] = ROWS - 1;
  gathered(ROWS, col, h, p);
  SHOW(p);
  wrapped(ROWS, (uint8_t *)col, h, p);
  SHOW(p);
  scaled(ROWS, h, p);
  SHOW(p);
  scaled(ROWS, h, h);
  scaled(ROWS - 1, h, h + 1);
  scaled(ROWS - 1, h + 1, h);
  show("h", h, ROWS * DEPTH * sizeof *h);
  return 0;
}
