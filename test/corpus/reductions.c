// RUN: %same -O2 %s | %verdicts %s
// Scalars that outlive the loop, and whose value no grouping of the iterations changes.
#include "Inputs/data.h"
#include <math.h>

KERNEL long listed_entries(int n, const int *rows, const int *ptr) {
  long total = 0;
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    total += ptr[rows[i] + 1] - ptr[rows[i]];
  return total;
}

KERNEL int cut_edges(int n, const int *ptr, const int *col, const int *part) {
  int cut = 0;
  // EXPECT: Proved
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      if (part[col[k]] != part[r])
        cut++;
  return cut;
}

KERNEL unsigned parity(int n, const int *idx, const int *word) {
  unsigned bits = 0;
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    bits ^= 2654435761u * word[idx[i]];
  return bits;
}

KERNEL int relabel(int n, const int *parent, const int *label, int *next) {
  int changed = 0;
  // EXPECT: Guarded
  for (int i = 0; i < n; i++) {
    next[i] = label[parent[i]];
    if (next[i] != label[i])
      changed = 1;
  }
  return changed;
}

KERNEL int bandwidth(int n, const int *ptr, const int *col) {
  int widest = 0;
  // EXPECT: Proved|Scheduled
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      if (abs(col[k] - r) > widest)
        widest = abs(col[k] - r);
  return widest;
}

KERNEL double infinity_norm(int n, const int *ptr, const double *val) {
  double norm = 0;
  // EXPECT: Proved|Scheduled
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += fabs(val[k]);
    if (sum > norm)
      norm = sum;
  }
  return norm;
}

KERNEL int first_of_least_degree(int n, const int *candidates, const int *degree) {
  int best = -1, least = 1 << 30;
  // EXPECT: Proved|Scheduled
  for (int i = 0; i < n; i++)
    if (degree[candidates[i]] < least) {
      least = degree[candidates[i]];
      best = candidates[i];
    }
  return best;
}

KERNEL int last_largest_pivot(int n, const int *row, const double *x) {
  int pivot = -1;
  double largest = 0;
  // EXPECT: Proved|Scheduled
  for (int i = 0; i < n; i++)
    if (fabs(x[row[i]]) >= largest) {
      largest = fabs(x[row[i]]);
      pivot = i;
    }
  return pivot;
}

KERNEL int last_match(int n, const int *idx, const double *x, double *y) {
  int where = -1;
  // EXPECT: Guarded
  for (int i = 0; i < n; i++) {
    y[i] = x[idx[i]];
    if (y[i] > 0.9)
      where = i;
  }
  return where;
}

KERNEL double live_after(int n, const int *idx, const double *x, double *y) {
  double t = 0;
  // EXPECT: Guarded
  for (int i = 0; i < n; i++) {
    t = x[i] * y[idx[i]];
    y[idx[i]] = t + 1;
  }
  return t;
}

KERNEL void counted_in_memory(int n, const int *idx, const int *state, int *out, int *count) {
  // EXPECT: Guarded|Scheduled
  for (int i = 0; i < n; i++) {
    out[i] = state[idx[i]];
    *count += out[i] > 5;
  }
}

KERNEL double greatest_magnitude(int n, const int *idx, const double *x) {
  double norm = 0;
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    norm = fmax(norm, fabs(x[idx[i]]));
  return norm;
}

SETUP int main(void) {
  make_inputs();
  PRINT(listed_entries(N / 2, rows, ptr));
  PRINT(cut_edges(N, ptr, col, key));
  PRINT(parity(N, any, perm));
  PRINT(relabel(N, any, key, iy));
  PRINT(bandwidth(N, ptr, col));
  PRINT(infinity_norm(N, ptr, val));
  PRINT(first_of_least_degree(N, perm, key));
  PRINT(last_largest_pivot(N, any, x));
  PRINT(last_match(N, any, x, y));
  PRINT(live_after(N, perm, x, y));
  RUN(counted_in_memory(N, any, key, iy, iz));
  PRINT(greatest_magnitude(N, any, x));
  return 0;
}
