/* The ordering and the symbolic factorisation, which are not timed. */
#ifndef CHOLESKY_SYMBOLIC_H
#define CHOLESKY_SYMBOLIC_H

#include "kernel.h"

enum { MAX_WIDTH = 64, UNREACHED = -1, NUMBERED = -2 };

/* Lists the unnumbered nodes that `root` reaches, nearest first, and returns how many there are. */
static int search(Matrix a, int root, int *depth, int *queue) {
  int count = 1;
  queue[0] = root;
  depth[root] = 0;
  for (int head = 0; head < count; head++)
    for (int j = a.ptr[queue[head]]; j < a.ptr[queue[head] + 1]; j++)
      if (depth[a.col[j]] == UNREACHED) {
        depth[a.col[j]] = depth[queue[head]] + 1;
        queue[count++] = a.col[j];
      }
  return count;
}

/* Nested dissection: the middle level of a search from a remote node takes the last numbers. */
static int *dissection_order(Matrix a) {
  int *order = ZEROS(int, a.rows), *depth = ZEROS(int, a.rows), *queue = ZEROS(int, a.rows);
  int remaining = a.rows;
  /* Hubs would leave every search a few wide levels, so they are numbered last. */
  for (int i = 0; i < a.rows; i++) {
    bool hub = a.ptr[i + 1] - a.ptr[i] > 4.0 * entries(a) / a.rows;
    depth[i] = hub ? NUMBERED : UNREACHED;
    if (hub)
      order[--remaining] = i;
  }
  for (int root = 0; root < a.rows; root++)
    while (depth[root] != NUMBERED) {
      int count = search(a, root, depth, queue);
      for (int i = 0; i < count; i++)
        depth[queue[i]] = UNREACHED;
      search(a, queue[count - 1], depth, queue);
      int middle = depth[queue[count / 2]];
      for (int i = 0; i < count; i++) {
        bool separates = depth[queue[i]] == middle;
        depth[queue[i]] = separates ? NUMBERED : UNREACHED;
        if (separates)
          order[--remaining] = queue[i];
      }
    }
  free(depth);
  free(queue);
  return order;
}

/* Consumes `a`, and returns it with row and column `order[k]` moved to k. */
static Matrix permuted(Matrix a, const int *order) {
  Matrix b = new_matrix(a.rows, a.rows, entries(a));
  int *position = ZEROS(int, a.rows), count = 0;
  for (int k = 0; k < a.rows; k++)
    position[order[k]] = k;
  for (int k = 0; k < a.rows; k++) {
    for (int j = a.ptr[order[k]]; j < a.ptr[order[k] + 1]; j++) {
      b.col[count] = position[a.col[j]];
      b.val[count++] = a.val[j];
    }
    b.ptr[k + 1] = count;
  }
  free(position);
  free_matrix(a);
  return b;
}

/* Lists the columns of row k of L, and grows the elimination tree. Call it for k = 0, 1, ... */
static int row_of_factor(Matrix a, int k, int *parent, int *visited, int *columns) {
  int count = 1;
  columns[0] = visited[k] = k;
  for (int j = a.ptr[k]; j < a.ptr[k + 1]; j++)
    for (int i = a.col[j]; i < k && visited[i] != k; i = parent[i]) {
      if (parent[i] == 0)
        parent[i] = k;
      visited[i] = k;
      columns[count++] = i;
    }
  return count;
}

static Factor analyse(Matrix a) {
  int n = a.rows;
  int *parent = ZEROS(int, n), *visited = ZEROS(int, n), *columns = ZEROS(int, n);
  int *height = ZEROS(int, n), *filled = ZEROS(int, n);
  double total = 0;
  for (int k = 0; k < n; k++) {
    int count = row_of_factor(a, k, parent, visited, columns);
    fits_int(total += count);
    for (int i = 0; i < count; i++)
      height[columns[i]]++;
  }

  Factor L = {.n = n, .super_of = ZEROS(int, n), .super = ZEROS(int, n + 1)};
  for (int k = 0; k < n; k++) {
    bool joins = k > 0 && parent[k - 1] == k && height[k - 1] == height[k] + 1 &&
                 k - L.super[L.nsuper - 1] < MAX_WIDTH;
    if (!joins)
      L.super[L.nsuper++] = k;
    L.super_of[k] = L.nsuper - 1;
  }
  L.super[L.nsuper] = n;

  L.pi = ZEROS(int, L.nsuper + 1);
  L.px = ZEROS(int, L.nsuper + 1);
  for (int s = 0; s < L.nsuper; s++) {
    int rows = height[L.super[s]];
    L.pi[s + 1] = L.pi[s] + rows;
    L.px[s + 1] = fits_int(L.px[s] + (double)rows * (L.super[s + 1] - L.super[s]));
    if (rows * MAX_WIDTH > L.max_update)
      L.max_update = rows * MAX_WIDTH;
  }
  L.Ls = ZEROS(int, L.pi[L.nsuper]);
  L.Lx = OUTPUT(double, L.px[L.nsuper]);
  for (int k = 0; k < n; k++) {
    int count = row_of_factor(a, k, parent, visited, columns);
    for (int i = 0; i < count; i++) {
      int s = L.super_of[columns[i]];
      if (columns[i] == L.super[s])
        L.Ls[L.pi[s] + filled[s]++] = k;
    }
  }
  free(parent);
  free(visited);
  free(columns);
  free(height);
  free(filled);
  return L;
}

#endif
