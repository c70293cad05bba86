/* Level scheduling, for the OpenMP twins of triangular sweeps. */
#ifndef KERNELS_LEVELS_H
#define KERNELS_LEVELS_H

#include "harness.h"

/* Level `l` is `row[start[l]]` to `row[start[l + 1] - 1]`, which depend on earlier levels only. */
typedef struct {
  int count;
  int *start, *row;
} Levels;

static inline Levels find_levels(int n, const int *ptr, const int *col) {
  Levels levels = {0, ZEROS(int, n + 1), ZEROS(int, n)};
  int *level = ZEROS(int, n);
  for (int i = 0; i < n; i++) {
    int deepest = 0;
    for (int j = ptr[i]; j < ptr[i + 1]; j++)
      if (col[j] < i && level[col[j]] >= deepest)
        deepest = level[col[j]] + 1;
    level[i] = deepest;
    levels.start[deepest]++;
    if (deepest == levels.count)
      levels.count++;
  }
  for (int l = 0; l < levels.count; l++)
    levels.start[l + 1] += levels.start[l];
  for (int i = n - 1; i >= 0; i--)
    levels.row[--levels.start[level[i]]] = i;
  free(level);
  return levels;
}

/* Whether an average level is worth a barrier. */
static inline bool levels_are_wide(const Levels *levels) {
  return levels->start[levels->count] / levels->count >= 128;
}

static inline void free_levels(Levels levels) {
  free(levels.start);
  free(levels.row);
}

#endif
