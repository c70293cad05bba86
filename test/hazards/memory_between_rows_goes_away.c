// RUN: %same -O2 -pthread %s
// The rows of a pattern lie in two blocks. What lies between them is another thread's, which takes
// it and gives it back as an allocator does. That it was readable a moment ago proves nothing.
#include "Inputs/hazard.h"
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { ROWS = 2048, WIDTH = 4, COLUMNS = 512, BLOCK = 4 * PAGE, BETWEEN = 64 * PAGE };
static const int *rows[ROWS];
static int mark[COLUMNS], count[ROWS];
static atomic_int is_done;

KERNEL void distinct(int n, int m, const int *const *rows, int *mark, int *count) {
  for (int i = 0; i < n; i++) {
    int found = 0;
    for (int k = 0; k < m; k++)
      if (mark[rows[i][k]] < i) {
        mark[rows[i][k]] = i + k % 2;
        found++;
      }
    count[i] = found;
  }
}

SETUP static void *come_and_go(void *between) {
  while (!is_done) {
    protect(between, BETWEEN, PROT_NONE);
    usleep(20);
    protect(between, BETWEEN, PROT_READ | PROT_WRITE);
    usleep(20);
  }
  return NULL;
}

SETUP int main(void) {
  char *heap = pages(2 * BLOCK + BETWEEN);
  for (int i = 0; i < ROWS; i++) {
    int *row = (int *)(heap + i % 2 * (BLOCK + BETWEEN)) + i / 2 * WIDTH;
    for (int k = 0; k < WIDTH; k++)
      row[k] = i / 256 * 64 + rnd(64);
    rows[i] = row;
  }
  pthread_t other;
  if (pthread_create(&other, NULL, come_and_go, heap + BLOCK) != 0)
    abort();
  for (int call = 0; call < 1000; call++) {
    memset(mark, -1, sizeof mark);
    distinct(opaque(ROWS), opaque(WIDTH), rows, mark, count);
  }
  is_done = 1;
  pthread_join(other, NULL);
  SHOW(count);
  return 0;
}
