// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A histogram whose counts are used by nothing but a switch.
#include "Inputs/hazard.h"

static int key[N], count[N], first[N], second[N], third[N];

KERNEL void visits(int n, const int *restrict key, int *restrict count, int *restrict first,
                   int *restrict second, int *restrict third) {
  for (int i = 0; i < n; i++)
    switch (count[key[i]]++) {
    case 0:
      first[i] = i;
      break;
    case 1:
      second[i] += 2;
      break;
    case 5:
      third[i] ^= key[i];
      break;
    }
}

SETUP int main(void) {
  random_keys(key, N, N / 8);
  visits(N, key, count, first, second, third);
  SHOW(first);
  SHOW(second);
  SHOW(third);
  return 0;
}
