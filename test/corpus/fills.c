// RUN: %same -O2 %s | %verdicts %s
// The recurrence that fills the index array is in sight, so no scan of it is needed.
#include "Inputs/data.h"

KERNEL void affine(int n, int *restrict idx, double *restrict y) {
  for (int i = 0; i < n; i++)
    idx[i] = 3 * i + 2;
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    y[idx[i]] += i;
}

KERNEL void descending(int n, int *restrict idx, double *restrict y) {
  for (int i = 0; i < n; i++)
    idx[i] = n - 1 - i;
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    y[idx[i]] *= i;
}

KERNEL void sum_in_memory(int n, const int *restrict len, int *restrict ptr, double *restrict y) {
  ptr[0] = 0;
  for (int r = 0; r < n; r++)
    ptr[r + 1] = ptr[r] + (len[r] & 7);
  // EXPECT: Proved
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      y[k] *= r;
}

KERNEL void sum_in_scalar(int n, const int *restrict len, int *restrict start, double *restrict y) {
  int total = 0;
  for (int r = 0; r < n; r++) {
    start[r] = total;
    total += len[r] > 0 ? len[r] : 1;
  }
  // EXPECT: Proved
  for (int r = 0; r < n; r++)
    y[start[r]] += r;
}

KERNEL void signed_lengths(int n, const int *restrict len, int *restrict ptr, double *restrict y) {
  ptr[0] = 0;
  for (int r = 0; r < n; r++)
    ptr[r + 1] = ptr[r] + len[r];
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      y[k] += r;
}

KERNEL void counted_in_inner_loop(int n, const double *restrict dense, int *restrict ptr,
                                  double *restrict y) {
  int count = 0;
  ptr[0] = 0;
  for (int r = 0; r < n; r++) {
    for (int c = 0; c < DEPTH; c++)
      if (dense[r * DEPTH + c] > 0.1)
        count++;
    ptr[r + 1] = count;
  }
  // EXPECT: Proved
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      y[k] -= r;
}

KERNEL void gathered(int n, const int *restrict ptr, int *restrict list, double *restrict y) {
  int count = 0;
  for (int r = 0; r < n; r++)
    if (ptr[r + 1] - ptr[r] > 4)
      list[count++] = r;
  // EXPECT: Proved
  for (int i = 0; i < count; i++)
    y[list[i]] *= 0.3;
}

KERNEL void stepped_under_condition(int n, const int *restrict key, int *restrict slot,
                                    double *restrict y) {
  int next = 0;
  for (int i = 0; i < n; i++) {
    slot[i] = next++;
    if (key[i] == 4)
      next += 7;
  }
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    y[slot[i]] += i;
}

KERNEL void triangular_numbers(int n, int *restrict start, double *restrict y) {
  start[0] = 0;
  for (int r = 0; r < n; r++)
    start[r + 1] = start[r] + r + 1;
  // EXPECT: Proved
  for (int r = 0; r < n; r++)
    for (int c = 0; c <= r; c++)
      y[start[r] + c] += r - c;
}

// Reads fall in the upper half, and writes in the lower.
KERNEL void in_a_range(int n, const int *restrict key, int *restrict idx, double *restrict y) {
  for (int i = 0; i < n; i++)
    idx[i] = n + (key[i] & 31);
  // EXPECT: Proved
  for (int i = 0; i < n; i++)
    y[i] += y[idx[i]];
}

KERNEL void use_of_a_part(int n, int m, int *restrict idx, double *restrict y) {
  for (int i = 0; i < n; i++)
    idx[i] = 2 * i;
  // EXPECT: Guarded
  for (int i = 0; i < m; i++)
    y[idx[i]] += i;
}

KERNEL void two_dimensional(int n, int (*restrict node)[4], double *restrict y) {
  for (int e = 0; e < n; e++)
    for (int k = 0; k < 4; k++)
      node[e][k] = 4 * e + (k + 1) % 4;
  // EXPECT: Proved
  for (int e = 0; e < n; e++)
    for (int k = 0; k < 4; k++)
      y[node[e][k]] += e * k;
}

SETUP int main(void) {
  static int node[N][4];
  make_inputs();
  RUN(affine(N, iy, y));
  RUN(descending(N, iy, y));
  RUN(sum_in_memory(N, len, iy, y));
  RUN(sum_in_scalar(N, len, iy, y));
  RUN(signed_lengths(N, len, iy, y));
  RUN(counted_in_inner_loop(N, x, iy, y));
  RUN(gathered(N, ptr, iy, y));
  RUN(stepped_under_condition(N, key, iy, y));
  RUN(triangular_numbers(120, iy, y));
  RUN(in_a_range(N, key, iy, y));
  RUN(use_of_a_part(N, N / 2, iy, y));
  RUN(two_dimensional(N, node, y));
  return 0;
}
