// A child gets a team of its own, also when another thread held the parent's at the fork, and
// its profile has only its own calls.
// RUN: %build_with_kernel
// RUN: %teams %t | FileCheck %s
// CHECK: parallel=1 team=2
// CHECK-COUNT-10: parallel=2 team=2

// Without %%p in its name, the file is the parent's alone.
// RUN: rm -f %t.json && env COMPASS_PROFILE=%t.json %t %t.json && test -s %t.json

#include "kernel.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int done;

__attribute__((noinline)) void other_loop(double *a, const int *perm, int n) {
  for (int i = 0; i < n; i++)
    a[perm[i]] += i;
}

static void *keep_busy(void *unused) {
  static double a[SIZE];
  static int perm[SIZE];
  for (volatile int i = 0; i < SIZE; i++)
    perm[i] = i;
  while (!done)
    other_loop(a, perm, SIZE);
  return unused;
}

int main(int argc, char **argv) {
  run_kernel();
  pthread_t thread;
  pthread_create(&thread, NULL, keep_busy, NULL);
  for (int round = 0; round < 10; round++) {
    if (fork() == 0) {
      run_kernel();
      run_kernel();
      exit(0);
    }
    int status;
    EXPECT(wait(&status) > 0 && status == 0);
  }
  done = 1;
  pthread_join(thread, NULL);
  EXPECT(argc == 1 || access(argv[1], F_OK) != 0);
}
