// RUN: %same -O2 %s | %verdicts %s
// Integer histograms, prefix sums and cursor scatters, in stable order.
#include "Inputs/data.h"

KERNEL void histogram(int n, const int *key, int *count) {
  // EXPECT: Scheduled
  for (int i = 0; i < n; i++)
    count[key[i]]++;
}

KERNEL void bucket_sizes(int n, int shift, const int *key, const int *weight, int *size) {
  // EXPECT: Scheduled
  for (int i = 0; i < n; i++)
    size[key[i] >> shift] += weight[i];
}

KERNEL void column_counts(int n, const int *ptr, const int *col, int *count) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      count[col[k] + 1]++;
}

KERNEL void degrees(int edges, const int *from, const int *to, int *degree) {
  // EXPECT: Scheduled
  for (int e = 0; e < edges; e++) {
    degree[from[e]]++;
    degree[to[e]]++;
  }
}

KERNEL void prefix_sum_in_place(int n, int *ptr) {
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++)
    ptr[r + 1] += ptr[r];
}

KERNEL int exclusive_sum(int n, const int *count, int *start) {
  int total = 0;
  // EXPECT: Scheduled
  for (int r = 0; r < n; r++) {
    start[r] = total;
    total += count[r];
  }
  return total;
}

KERNEL int compact(int n, const double *x, int *list) {
  int count = 0;
  // EXPECT: Scheduled
  for (int i = 0; i < n; i++)
    if (x[i] > 0.1)
      list[count++] = i;
  return count;
}

KERNEL void counting_sort(int n, const int *key, int *next, int *order) {
  // EXPECT: Scheduled
  for (int i = 0; i < n; i++)
    order[next[key[i]]++] = i;
}

KERNEL void sort_from_the_back(int n, const int *key, int *end, int *order) {
  // EXPECT: Scheduled
  for (int i = n - 1; i >= 0; i--)
    order[--end[key[i]]] = i;
}

KERNEL void rank_within_key(int n, const int *key, int *seen, int *rank) {
  // EXPECT: Scheduled
  for (int i = 0; i < n; i++)
    rank[i] = seen[key[i]]++;
}

KERNEL void csr_transpose(int n, const int *ptr, const int *col, const double *val, int *next,
                          int *row, double *out) {
  // EXPECT: Scheduled
  // MISSED: Serial: the loop writes memory that its own addresses or exits depend on (reads the
  // array at 79:30 at line 79)
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      int to = next[col[k]]++;
      row[to] = r;
      out[to] = val[k];
    }
}

KERNEL void coordinates_to_rows(int entries, const int *row, const int *col, const double *val,
                                int *next, int *out_col, double *out_val) {
  // EXPECT: Scheduled
  for (int k = 0; k < entries; k++) {
    out_col[next[row[k]]] = col[k];
    out_val[next[row[k]]] = val[k];
    next[row[k]]++;
  }
}

// Sets iz to where each key's bucket starts.
SETUP static int *starts(int n, const int *keys) {
  for (int i = 0; i < n; i++)
    iz[keys[i] + 1]++;
  for (int k = 0; k < N; k++)
    iz[k + 1] += iz[k];
  return iz;
}

SETUP int main(void) {
  make_inputs();
  RUN(histogram(N, key, iy));
  RUN(bucket_sizes(N, 4, any, len, iy));
  RUN(column_counts(N, ptr, col, iy));
  RUN(degrees(4 * N, any, col, iy));
  RUN(memcpy(iy, len, sizeof len), prefix_sum_in_place(N, iy));
  PRINT(exclusive_sum(N, len, iy));
  PRINT(compact(N, x, iy));
  RUN(counting_sort(N, key, starts(N, key), iy));
  RUN(sort_from_the_back(N, key, starts(N, key) + 1, iy));
  RUN(rank_within_key(N, key, iz, iy));
  RUN(csr_transpose(N, ptr, col, val, starts(ptr[N], col), iy, y));
  RUN(coordinates_to_rows(NNZ, any, col, val, starts(NNZ, any), iy, y));
  return 0;
}
