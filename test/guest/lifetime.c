// Loops run before and after main, and workers neither linger nor keep the process alive.
// RUN: %build_with_kernel
// RUN: %teams %t | FileCheck %s
// RUN: %teams %t pthread_exit | FileCheck %s
// RUN: compass-cc -O2 -static -I%S/Inputs %s %S/Inputs/kernel.c -o %t.static
// RUN: %teams %t.static | FileCheck %s
// CHECK: parallel=5 team=2

#include "kernel.h"
#include <pthread.h>
#include <unistd.h>

__attribute__((constructor(101))) static void first(void) { run_kernel(); }
__attribute__((destructor(101))) static void last(void) { run_kernel(); }

int main(int argc, char **argv) {
  atexit(run_kernel);
  run_kernel();
  while (count_workers() > 0)
    usleep(20000);
  run_kernel();
  if (argc > 1)
    pthread_exit(NULL);
}
