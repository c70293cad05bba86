// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A loop that runs while `i != n` need never meet n if its step is not 1. It then ends by its
// other exit, long after the bound.
#include "Inputs/hazard.h"

static int mark[2 * N], out[2 * N], rows[N], work[2 * N];

KERNEL long top(long n, const int *mark, int *out) {
  long i = 0;
  do {
    if (mark[i])
      break;
    out[i] = 3 * (int)i + 1;
    i += 2;
  } while (i != n);
  return i;
}

// If the inner loop kept below its bound, each row would stay within its own 8 elements.
KERNEL void inner(int n, const int *restrict length, int *restrict work) {
  for (long r = 0; r < n; r++)
    for (long k = 0; k != 7; k += 2) {
      work[8 * r + k] = 3 * work[8 * r + k] % 1000 + (int)r;
      if (k >= length[r])
        break;
    }
}

SETUP int main(void) {
  mark[2 * N - 2] = 1;
  printf("%ld\n", top(N + 1, mark, out));
  SHOW(out);
  random_keys(rows, N, 40);
  inner(N / 8, rows, work);
  SHOW(work);
  return 0;
}
