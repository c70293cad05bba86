// The user's OpenMP and compass's threads work in one program, and one profile shows both.
// RUN: %project
// RUN: compass-cc -O2 -Werror -fopenmp %s main.c spmv.c -o mixed
// RUN: %threaded ./mixed | FileCheck %s
// CHECK: team of 2
// CHECK: same bits

// The user's regions are profiled even where compass transforms nothing.
// RUN: compass-cc -fopenmp %s main.c spmv.c -o own
// RUN: env OMP_NUM_THREADS=2 COMPASS_PROFILE=own.json ./own
// RUN: grep -q '"parallel"' own.json
#include <stdio.h>

__attribute__((constructor)) static void count_team(void) {
  int members = 0;
#pragma omp parallel reduction(+ : members)
  members++;
  printf("team of %d\n", members);
}
