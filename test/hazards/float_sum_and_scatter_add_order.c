// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Terms of very different magnitude make both the sum and the scatter-add
// depend on the exact order of the additions.
#include "../Inputs/support.h"
#include <math.h>

enum { N = 600000, BINS = 5000 };
static volatile int size = N;
static int bin[N];
static float term[N], weight[BINS], total[BINS];

KERNEL float weighted_sum(int n, const int *bin, const float *term, const float *weight) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += term[i] * weight[bin[i]];
  return sum;
}

KERNEL void scatter_add(int n, const int *bin, const float *term, float *total) {
  for (int i = 0; i < n; i++)
    total[bin[i]] += term[i];
}

int main(void) {
  int n = size;
  for (int b = 0; b < BINS; b++)
    weight[b] = (float)(1 + rnd(3));
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < n; i++) {
      bin[i] = rnd(BINS);
      int exponent = rnd(30) - 15;
      term[i] = round == 0 ? (float)rnd(4) : ldexpf((float)(rnd(2001) - 1000), exponent);
    }
    printf("sum %a\n", weighted_sum(n, bin, term, weight));
    scatter_add(n, bin, term, total);
    show("bins", total, sizeof total);
  }
  return 0;
}
