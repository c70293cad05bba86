// Several threads call the loop at once and share one team. A loop is no cancellation point.
// RUN: %build_with_kernel
// RUN: %teams %t | FileCheck %s
// RUN: env COMPASS_MODE=auto %t
// CHECK: parallel={{[1-9][0-9]*}} team=2

#include "kernel.h"
#include <pthread.h>

static void *cancelled(void *survived) {
  pthread_cancel(pthread_self());
  run_kernel();
  *(int *)survived = 1;
  pthread_testcancel();
  return NULL;
}

static void *caller(void *unused) {
  for (int round = 0; round < 10; round++)
    run_kernel();
  return unused;
}

int main(void) {
  pthread_t threads[4];
  int survived = 0;
  void *result;
  pthread_create(threads, NULL, cancelled, &survived);
  pthread_join(threads[0], &result);
  EXPECT(survived && result == PTHREAD_CANCELED);

  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, caller, NULL);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  EXPECT(count_workers() <= 1);
}
