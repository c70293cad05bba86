// RUN: %same -O2 %s | FileCheck %s
// Of two zeros, fminf gives the other one if an operand is a constant. Unrolling makes the first
// step of an odd row see the constant, and a body that is not unrolled does not.
#include "Inputs/hazard.h"

enum { LENGTH = 5 };
static int ptr[N + 1];
static unsigned char col[N * LENGTH];
static float x[256], y[N];

KERNEL void erode(int n, const int *ptr, const unsigned char *col, const float *x, float *y) {
  // CHECK: zero.c:[[@LINE+1]]:{{.*}}which zero fmin or fmax returns
  for (int i = 0; i < n; i++) {
    float least = 0;
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      least = __builtin_fminf(x[col[k]], least);
    y[i] = least;
  }
}

SETUP int main(void) {
  row_pointers(ptr, N, LENGTH, LENGTH);
  for (int k = 0; k < N * LENGTH; k++)
    col[k] = rnd(256);
  for (int call = 0; call < 3; call++) {
    for (int j = 0; j < 256; j++)
      x[j] = rnd(2) ? 1.0f : -0.0f;
    erode(N, ptr, col, x, y);
    SHOW(y);
  }
  return 0;
}
