// RUN: %same -O2 %s | FileCheck %s --implicit-check-not "internal error"
// LLVM does not rotate an inner loop whose header ends in a switch. In reverse post-order its exit,
// which is the outer latch, then comes before the rest of its blocks.
#include "Inputs/hazard.h"

static const char *names[N + 1];
static int lengths[N];

static int quoted_length(const char *text) {
  int length;
  for (length = 0; *text; length++, text++)
    if (*text == '"')
      length++;
  return length + 2;
}

// The counter steps in the header, so the latch defines nothing that the next iteration uses.
KERNEL void measure(int n, const char *const *names, int *restrict lengths) {
  // CHECK: header.c:[[@LINE+1]]: parallel=1
  for (int i = 0; i < n; i++)
    lengths[i] = quoted_length(names[i + 1]);
}

KERNEL int total(int n, const char *const *names) {
  int sum = 0;
  // CHECK: header.c:[[@LINE+1]]: parallel=1
  for (int i = 0; i < n; i++)
    sum += quoted_length(names[i]) + 5;
  return sum;
}

int main(void) {
  for (int i = 0; i <= N; i++)
    names[i] = &"a \"quoted\" name"[rnd(16)];
  void (*volatile first)(int, const char *const *, int *) = measure;
  int (*volatile second)(int, const char *const *) = total;
  first(N, names, lengths);
  SHOW(lengths);
  printf("%d\n", second(N, names));
  return 0;
}
