// RUN: %same -O2 %s | %verdicts %s
// The patterns of the COMPASS benchmark suite (Bhosale and Eigenmann), on bare pointers.
#include "Inputs/data.h"
#include <math.h>

enum { SIDES = 6, EDGE = 5, ELEMENTS = 40 };

KERNEL void placed_update(int placed, const int *ind, double gamma, const double *w, double *y) {
  // EXPECT: Guarded
  for (int j = 0; j < placed; j++)
    y[ind[j]] += gamma * w[j];
}

KERNEL void row_list_product(int listed, const int *rows, const int *ptr, const int *col,
                             const double *val, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < listed; i++) {
    double sum = y[rows[i]];
    for (int k = ptr[rows[i]]; k < ptr[rows[i] + 1]; k++)
      sum += val[k] * x[col[k]];
    y[rows[i]] = sum;
  }
}

KERNEL void sampled_product(int n, int depth, const int *ptr, const int *col, const double *val,
                            const double *w, const double *h, double *out) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      double dot = 0;
      for (int t = 0; t < depth; t++)
        dot += w[r * depth + t] * h[col[k] * depth + t];
      out[k] = dot * val[k];
    }
}

// The four-dimensional index array is injective along its first dimension only.
KERNEL void face_transfer(int elements, int (*point)[SIDES][EDGE][EDGE], const double *weight,
                          const double *mortar, double *field) {
  // EXPECT: Guarded
  // MISSED: Scheduled: each thread updates its own elements in order, or blocks wait for those that
  // they depend on; checks that the array at 46:21 does not overlap the array at 46:24, the array
  // at 46:21 does not overlap the array at 46:47
  for (int e = 0; e < elements; e++)
    for (int side = 0; side < SIDES; side++)
      for (int i = 1; i < EDGE - 1; i++) {
        int at = point[e][side][i][EDGE - 1];
        for (int j = 0; j < EDGE; j++)
          field[at] += weight[j * EDGE + i] * mortar[e * EDGE + j];
      }
}

// The two subscript expressions give disjoint sets of values.
KERNEL void renumber_refined(int n, const int *old_id, const int *state, const int *front,
                             int *new_id, int *first_child) {
  // EXPECT: Guarded
  for (int m = 0; m < n; m++) {
    int to = state[old_id[m]] == 4 ? m + (front[m] - 1) * 7 : m + front[m] * 7;
    new_id[to] = old_id[m];
    first_child[old_id[m]] = n + front[m];
  }
}

KERNEL void column_updates(int n, const int *ptr, const int *row, double *val) {
  for (int c = 0; c < n; c++) {
    val[ptr[c]] = sqrt(val[ptr[c]]);
    for (int m = ptr[c] + 1; m < ptr[c + 1]; m++)
      val[m] /= val[ptr[c]];
    // EXPECT: Guarded
    for (int m = ptr[c] + 1; m < ptr[c + 1]; m++)
      for (int k = ptr[row[m]]; k < ptr[row[m] + 1]; k++)
        for (int l = m; l < ptr[c + 1]; l++)
          if (row[l] == row[k] && row[l + 1] <= row[k])
            val[k] -= val[m] * val[l];
    if (val[ptr[c]] < 0)
      puts("indefinite");
  }
}

// Each bucket owns a range of keys, and counts and accumulates within it.
KERNEL void rank_buckets(int buckets, int shift, const int *end, const int *keys, int *rank) {
  // EXPECT: Guarded
  // MISSED: Scheduled: blocks wait for those that they depend on; checks that the array at 83:15
  // does not overlap the array at 81:70, the array at 83:15 does not overlap the array at 85:12
  for (int i = 0; i < buckets; i++) {
    int low = i << shift, high = low + (1 << shift), first = i > 0 ? end[i - 1] : 0;
    for (int k = low; k < high; k++)
      rank[k] = 0;
    for (int k = first; k < end[i]; k++)
      rank[keys[k]]++;
    rank[low] += first;
    for (int k = low + 1; k < high; k++)
      rank[k] += rank[k - 1];
  }
}

KERNEL void place_buckets(int buckets, const int *end, const int *keys, int *rank, int *sorted) {
  // EXPECT: Guarded
  // MISSED: Serial: the loop writes memory that its own addresses or exits depend on (reads the
  // array at 95:26 at line 95)
  for (int i = 0; i < buckets; i++)
    for (int k = i > 0 ? end[i - 1] : 0; k < end[i]; k++)
      sorted[--rank[keys[k]]] = keys[k];
}

KERNEL void supernode_map(int height, int first, const int *structure, int *map) {
  // EXPECT: Guarded
  for (int k = 0; k < height; k++)
    map[structure[first + k]] = k;
}

KERNEL void supernode_relative_map(int height, int first, const int *structure, const int *map,
                                   int *relative) {
  // EXPECT: Guarded
  for (int i = 0; i < height; i++)
    relative[i] = map[structure[first + i]];
}

KERNEL void supernode_load(int first, int last, int height, const int *ptr, const int *row,
                           const int *map, const double *val, double *panel) {
  // EXPECT: Guarded
  // MISSED: Scheduled: each thread updates its own elements in order, or blocks wait for those that
  // they depend on; checks that the array at 118:51 does not overlap the array at 118:53; indirect
  // accesses are prefetched
  for (int c = first; c < last; c++)
    for (int k = ptr[c]; k < ptr[c + 1]; k++)
      if (row[k] >= c && map[row[k]] >= 0 && map[row[k]] < height)
        panel[map[row[k]] + (c - first) * height] = val[k];
}

KERNEL void supernode_assemble(int width, int depth, int height, const int *relative,
                               const double *update, double *panel) {
  // EXPECT: Guarded
  // MISSED: Scheduled: each thread updates its own elements in order, or blocks wait for those that
  // they depend on; checks that the array at 126:49 does not overlap the array at 126:52
  for (int j = 0; j < width; j++)
    for (int i = j; i < depth; i++)
      panel[relative[i] + relative[j] * height] -= update[i + depth * j];
}

SETUP int main(void) {
  static int point[ELEMENTS][SIDES][EDGE][EDGE], front[N], end[N / 16], keys[N], ranks[N];
  make_inputs();
  for (int e = 0; e < ELEMENTS; e++)
    for (int k = 0; k < SIDES * EDGE * EDGE; k++)
      point[e][k / 25][k / 5 % 5][k % 5] = 125 * e + rnd(125);
  for (int m = 0; m < N; m++) {
    front[m] = (m ? front[m - 1] : 0) + (key[perm[m]] == 4);
    keys[m] = m / 16 * 16 + rnd(16);
    end[m / 16] = m + 1;
  }
  rank_buckets(N / 16, 4, end, keys, ranks);
  RUN(placed_update(N, perm, 0.3, x, y));
  RUN(row_list_product(N / 2, rows, ptr, col, val, x, y));
  RUN(sampled_product(N, DEPTH, ptr, col, val, x, b, y));
  RUN(face_transfer(ELEMENTS, point, b, x, y));
  RUN(renumber_refined(N, perm, key, front, iy, iz));
  RUN(column_updates(40, tri_ptr, tri_idx, triangle_values()));
  RUN(rank_buckets(N / 16, 4, end, keys, iy));
  RUN(memcpy(iz, ranks, sizeof ranks), place_buckets(N / 16, end, keys, iz, iy));
  RUN(supernode_map(N / 2, 100, perm, iy));
  RUN(supernode_relative_map(N / 2, 100, perm, any, iy));
  RUN(supernode_load(10, 22, N, ptr, col, perm, val, y));
  RUN(supernode_assemble(30, 50, 100, rows, x, y));
  return 0;
}
