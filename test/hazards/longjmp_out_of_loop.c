// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The loop leaves through longjmp at the first negative weight, and the caller
// prints what had been written up to that point.
#include "../Inputs/support.h"
#include <setjmp.h>

enum { N = 400000 };
static volatile int size = N;
static int perm[N];
static float weight[N], out[N];
static jmp_buf failure;

KERNEL void deposit(int n, const int *perm, const float *weight, float *out) {
  for (int i = 0; i < n; i++) {
    if (weight[i] < 0)
      longjmp(failure, 1);
    out[perm[i]] += weight[i];
  }
}

static void attempt(void) {
  if (setjmp(failure) == 0) {
    deposit(size, perm, weight, out);
    show("complete", out, sizeof out);
  } else {
    show("partial", out, sizeof out);
  }
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++) {
    int j = rnd(i + 1);
    perm[i] = perm[j];
    perm[j] = i;
    weight[i] = (float)(1 + rnd(1000));
  }
  attempt();
  for (int tenth = 9; tenth > 0; tenth -= 4) {
    weight[n / 10 * tenth] = -1;
    attempt();
  }
  return 0;
}
