// A library built with compass, in a program that uses gcc's OpenMP: serial inside its regions,
// and on as many threads as it asks for outside them.
// RUN: compass-cc -O2 -shared -fPIC %S/Inputs/kernel.c -o %t.so
// RUN: gcc -O2 -fopenmp -I%S/Inputs %s %t.so -o %t
// RUN: %teams %t | FileCheck %s
// CHECK: parallel=1 team=3

#include "kernel.h"
#include <omp.h>

int main(void) {
  omp_set_num_threads(3);
#pragma omp parallel
  run_kernel();
  run_kernel();
  int size = 0;
#pragma omp parallel reduction(+ : size)
  size++;
  EXPECT(size == 3);
}
