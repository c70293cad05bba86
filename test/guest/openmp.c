// RUN: %build_with_kernel -fopenmp -lm

// Inside the user's region, loops are serial.
// RUN: %teams %t inside | FileCheck %s --check-prefix=INSIDE
// INSIDE: parallel=0 team=1 regions=1

// Between the user's regions they run on the same workers, as many as the user has asked for,
// and are not counted as regions too.
// RUN: %teams %t between | FileCheck %s --check-prefix=BETWEEN
// BETWEEN: parallel=2 team=3 regions=2

// A loop does not start libomp, which would read the environment too early, nor introduce a
// thread to it, which would reset that thread's affinity.
// RUN: %teams %t before | FileCheck %s --check-prefix=BEFORE
// BEFORE: parallel=2 team=2 regions=1

#define _GNU_SOURCE
#include "kernel.h"
#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

__attribute__((noinline)) static void inside(void) {
#pragma omp parallel
  run_kernel();
}

__attribute__((noinline)) static int team_size(void) {
  int size = 0;
#pragma omp parallel reduction(+ : size)
  size += omp_get_level() == 1 && fegetround() == FE_TONEAREST;
  return size;
}

__attribute__((noinline)) static void between(void) {
  omp_set_num_threads(3);
  kmp_set_blocktime(7);
  int blocktime = kmp_get_blocktime();
  EXPECT(team_size() == 3);
  run_kernel();
  fesetround(FE_UPWARD);
  run_kernel();
  fesetround(FE_TONEAREST);
  EXPECT(count_workers() == 0);
  EXPECT(omp_get_max_threads() == 3 && kmp_get_blocktime() == blocktime && !omp_get_dynamic());
  EXPECT(team_size() == 3);
}

static void *pinned(void *unused) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(sched_getcpu(), &set);
  EXPECT(sched_setaffinity(0, sizeof set, &set) == 0);
  run_kernel();
  EXPECT(sched_getaffinity(0, sizeof set, &set) == 0 && CPU_COUNT(&set) == 1);
  return unused;
}

static void before(void) {
  run_kernel();
  setenv("OMP_NUM_THREADS", "3", 1);
  EXPECT(team_size() == 3);
  setenv("OMP_NUM_THREADS", "2", 1);
  pthread_t thread;
  pthread_create(&thread, NULL, pinned, NULL);
  pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "inside"))
    inside();
  else if (!strcmp(argv[1], "between"))
    between();
  else
    before();
}
