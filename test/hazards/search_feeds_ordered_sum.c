// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// RUN: clang -O2 %s -o %t.plain && clang -O2 -fpass-plugin=%plugin %s -o %t.alone
// RUN: diff <(%t.plain) <(%t.alone)
// A floating-point sum over the hits of a search, on threads and as a merge on one thread.
#include "Inputs/hazard.h"

static int key[N], list[64];
static double x[N], value[64];

KERNEL double dot(int n, int m, const int *key, const int *list, const double *x,
                  const double *value) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int k = 0; k < m; k++)
      if (list[k] == key[i]) {
        sum += x[i] * value[k];
        break;
      }
  return sum;
}

// With no `break`, the whole list is read.
KERNEL double dot_all(int n, int m, const int *key, const int *list, const double *x,
                      const double *value) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int k = 0; k < m; k++)
      if (list[k] == key[i])
        sum += x[i] * value[k];
  return sum;
}

SETUP int main(void) {
  row_pointers(list, 63, 1, 3);
  random_keys(key, N, 128);
  random_reals(x, N);
  random_reals(value, 64);
  for (int call = 0; call < 4; call++)
    printf("%a %a\n", dot(N, 64, key, list, x, value), dot_all(N, 64, key, list, x, value));
  return 0;
}
