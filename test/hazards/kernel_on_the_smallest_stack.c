// RUN: %same -O2 %s
// The program's thread has the least stack that it may ask for, which is plenty for its loop.
#include "Inputs/hazard.h"
#include <limits.h>
#include <pthread.h>

static int from[N];
static double y[N];

KERNEL void sweep(int n, const int *from, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = y[from[i]] / 3 + y[from[i] / 2] / 7 + 1;
}

static void *work(void *unused) {
  for (int call = 0; call < 20; call++)
    sweep(opaque(N), from, y);
  return unused;
}

int main(void) {
  permutation(from, N);
  pthread_attr_t small;
  pthread_t thread;
  if (pthread_attr_init(&small) || pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) ||
      pthread_create(&thread, &small, work, NULL) || pthread_join(thread, NULL))
    abort();
  SHOW(y);
  return 0;
}
