#include "kernel.h"

#include <glob.h>
#include <string.h>

__attribute__((noinline)) void update(double *a, const int *perm, int n) {
  for (int i = 0; i < n; i++)
    a[perm[i]] = 0.5 * a[perm[i]] + i;
}

// Unoptimised, so that `update` is the only loop that reaches the runtime.
#pragma clang optimize off

void run_kernel(void) {
  double *a = malloc(SIZE * sizeof *a);
  int *perm = malloc(SIZE * sizeof *perm);
  for (int i = 0; i < SIZE; i++) {
    a[i] = 2;
    perm[i] = i * 5 % SIZE;
  }
  update(a, perm, SIZE);
  for (int i = 0; i < SIZE; i++)
    EXPECT(a[perm[i]] == i + 1);
  free(a);
  free(perm);
}

int count_workers(void) {
  glob_t names;
  EXPECT(glob("/proc/self/task/*/comm", 0, NULL, &names) == 0);
  int workers = 0;
  for (size_t i = 0; i < names.gl_pathc; i++) {
    char name[32];
    FILE *file = fopen(names.gl_pathv[i], "r");
    if (!file)
      continue;
    workers += fgets(name, sizeof name, file) && !strcmp(name, "compass\n");
    fclose(file);
  }
  globfree(&names);
  return workers;
}
