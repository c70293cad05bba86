/* Static shares and stable counting sorts, for the OpenMP twins. */
#ifndef KERNELS_SHARES_H
#define KERNELS_SHARES_H

#include <omp.h>
#include <stddef.h>

/* Where `thread`'s share of `count` items starts. */
static inline int share_start(int count, int thread) {
  return (int)((long)count * thread / omp_get_num_threads());
}

/* `table` holds a row of `keys` counts for each thread. Turns each count into the position of that
   thread's first item with that key, and fills `start[0..keys]`. The whole team calls this. */
static inline void counts_to_cursors(int keys, int *table, int *start) {
  int threads = omp_get_num_threads();
#pragma omp for
  for (int key = 0; key < keys; key++) {
    start[key + 1] = 0;
    for (int t = 0; t < threads; t++)
      start[key + 1] += table[(size_t)t * keys + key];
  }
#pragma omp single
  {
    start[0] = 0;
    for (int key = 0; key < keys; key++)
      start[key + 1] += start[key];
  }
#pragma omp for
  for (int key = 0; key < keys; key++)
    for (int t = 0, at = start[key]; t < threads; t++) {
      int count = table[(size_t)t * keys + key];
      table[(size_t)t * keys + key] = at;
      at += count;
    }
}

#endif
