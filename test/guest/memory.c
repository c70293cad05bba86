// RUN: %build_with_kernel

// With no address space left for a guard's memory or a worker's stack, the loop still runs.
// RUN: %t none-left
// RUN: %teams %t little-left | FileCheck %s --check-prefix=LITTLE
// LITTLE: parallel=0

// Scratch memory goes by the number of indices, not by their values.
// RUN: %teams %t huge-indices | FileCheck %s --check-prefix=HUGE
// HUGE: scratch-mb={{[0-4]$}}

#include "kernel.h"
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#pragma clang optimize off

static void leave_only(long bytes) {
  long pages;
  FILE *sizes = fopen("/proc/self/statm", "r");
  EXPECT(fscanf(sizes, "%ld", &pages) == 1);
  rlim_t limit = pages * getpagesize() + bytes;
  EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
}

int main(int argc, char **argv) {
  static int perm[SIZE];
  int last = strcmp(argv[1], "huge-indices") ? SIZE : 1 << 30;
  double *a = mmap(NULL, (last + 1L) * sizeof *a, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  EXPECT(a != MAP_FAILED);
  for (int i = 0; i < SIZE; i++)
    perm[i] = i == SIZE / 2 ? last : i * 5 % SIZE;

  if (!strcmp(argv[1], "little-left"))
    leave_only(4 << 20);
  if (!strcmp(argv[1], "none-left")) {
    leave_only(1 << 20);
    while (malloc(16))
      ;
  }
  update(a, perm, SIZE);
  for (int i = 0; i < SIZE; i++)
    EXPECT(a[perm[i]] == i);
}
