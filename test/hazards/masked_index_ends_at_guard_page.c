// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// idx[i] is read only where mask[i] is set. The index array ends at an
// inaccessible page well before n, and is null when nothing is selected.
#include "../Inputs/support.h"
#include <sys/mman.h>

enum { N = 1 << 19 };
static volatile int size = N;
static char mask[N];
static double a[N];

KERNEL void masked_update(int n, const char *mask, const int *idx, double *a) {
  for (int i = 0; i < n; i++)
    if (mask[i])
      a[idx[i]] = 0.5 * a[idx[i]] + i;
}

int main(void) {
  int n = size, half = n / 2;
  size_t bytes = n * sizeof(int);
  int *idx = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (idx == MAP_FAILED)
    return 1;
  for (int i = 0; i < n; i++) {
    idx[i] = n - 1 - i;
    mask[i] = rnd(8) != 0;
  }
  masked_update(n, mask, idx, a);
  show("whole", a, sizeof a);
  if (mprotect(idx + half, bytes / 2, PROT_NONE) != 0)
    return 1;
  memset(mask + half, 0, half);
  masked_update(n, mask, idx, a);
  show("half", a, sizeof a);
  memset(mask, 0, n);
  masked_update(n, mask, NULL, a);
  masked_update(n - size, NULL, NULL, NULL);
  show("none", a, sizeof a);
  return munmap(idx, bytes) != 0;
}
