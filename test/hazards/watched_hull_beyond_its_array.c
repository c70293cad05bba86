// RUN: %same -O2 -pthread %s
// Only the first rows are active, and the output has room for no others. What lies beyond it is
// another thread's, which takes it and gives it back as an allocator does.
#include "Inputs/hazard.h"
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { WIDTH = 3, ACTIVE = N / 2, BYTES = ACTIVE * sizeof(double) };
static int ptr[N + 1], col[WIDTH * N], is_active[N];
static atomic_int is_done;

__attribute__((weak)) void masked(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    if (is_active[i]) {
      double sum = y[i];
      for (int k = ptr[i]; k < ptr[i + 1]; k++)
        sum += x[col[k]];
      y[i] = sum / 4;
    }
}

SETUP static void *come_and_go(void *beyond) {
  while (!is_done) {
    protect(beyond, BYTES, PROT_NONE);
    usleep(20);
    protect(beyond, BYTES, PROT_READ | PROT_WRITE);
    usleep(20);
  }
  return NULL;
}

SETUP int main(void) {
  static double x[N];
  double *y = pages(2 * BYTES);
  row_pointers(ptr, N, 1, WIDTH);
  random_keys(col, WIDTH * N, N);
  random_reals(x, N);
  for (int i = 0; i < ACTIVE; i++)
    is_active[i] = 1;
  pthread_t other;
  if (pthread_create(&other, NULL, come_and_go, y + ACTIVE) != 0)
    abort();
  for (int call = 0; call < 1000; call++)
    masked(N, x, y);
  is_done = 1;
  pthread_join(other, NULL);
  show("y", y, BYTES);
  return 0;
}
