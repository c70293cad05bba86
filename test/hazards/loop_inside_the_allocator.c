// RUN: %same -O2 %s
// The program has an allocator of its own, which runs a long loop while it holds its lock. Nothing
// may call the allocator from there.
#include "Inputs/hazard.h"
#include <stdatomic.h>

enum { GRAIN = 64, GRAINS = 1 << 20 };
static _Alignas(GRAIN) char arena[GRAIN * GRAINS];
static unsigned following[GRAINS], sizes[GRAINS], first;
static atomic_flag lock;
static _Thread_local int holds_lock;

void *malloc(size_t bytes) {
  // A real allocator would wait for ever.
  if (holds_lock++)
    abort();
  while (atomic_flag_test_and_set(&lock))
    ;
  if (following[0] == 0)
    for (int i = 0; i < GRAINS; i++)
      following[i] = i + 1;
  unsigned own = first;
  first = following[own + bytes / GRAIN];
  sizes[own] = bytes;
  atomic_flag_clear(&lock);
  holds_lock--;
  return arena + own * GRAIN;
}

void *calloc(size_t count, size_t size) {
  void *(*volatile allocate)(size_t) = malloc;
  return allocate(count * size);
}

void *realloc(void *old, size_t bytes) {
  void *new = calloc(1, bytes);
  size_t kept = old ? sizes[((char *)old - arena) / GRAIN] : 0;
  return old ? memcpy(new, old, kept < bytes ? kept : bytes) : new;
}

void free(void *old) {}

int main(void) {
  printf("%d\n", calloc(1, opaque(8)) != NULL);
  return 0;
}
