// RUN: %same -O2 %s | %verdicts %s
// The same few loops in the many ways that C lets people write them.
#include "Inputs/data.h"
#include <assert.h>

KERNEL void walk_across_rows(int n, const int *ptr, const int *col, const double *val,
                             const double *x, double *y) {
  // EXPECT: Guarded
  // MISSED: Scheduled: a value is a prefix sum, made in two passes; a value is a prefix sum, made
  // in two passes; checks that the array at 13:10 does not overlap the array at 12:14, the array at
  // 13:10 does not overlap the array at 12:23
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int left = ptr[r + 1] - ptr[r]; left > 0; left--)
      sum += *val++ * x[*col++];
    *y++ = sum;
  }
}

KERNEL void walk_by_lengths(int n, const int *len, const double *d, double *val) {
  // EXPECT: Guarded|Scheduled
  for (int r = 0; r < n; r++)
    for (int k = 0; k < len[r]; k++)
      *val++ *= d[r];
}

KERNEL void counter_runs_on(int n, const int *ptr, const int *col, const double *x, double *y) {
  int k = ptr[0];
  // EXPECT: Guarded
  // MISSED: Scheduled: a value is worked out ahead; checks that the array at 29:12 does not overlap
  // the array at 29:15
  for (int r = 0; r < n; r++)
    for (; k < ptr[r + 1]; k++)
      y[r] += x[col[k]];
}

KERNEL void pointer_range(const int *idx, const int *end, const double *x, double *y) {
  // EXPECT: Guarded
  while (idx != end)
    y[*idx++] += *x++;
}

KERNEL void row_pointers_as_pointers(int n, const int *ptr, const double *d, double *val) {
  // EXPECT: Guarded
  for (int r = 0; r != n; ++r)
    for (double *v = val + ptr[r], *end = val + ptr[r + 1]; v != end; ++v)
      *v /= d[r];
}

KERNEL void while_loops(int n, const int *ptr, const double *d, double *val) {
  int r = 0;
  // EXPECT: Guarded
  while (r < n) {
    int k = ptr[r];
    while (k < ptr[r + 1])
      val[k++] += d[r];
    r++;
  }
}

KERNEL void do_while(int n, const int *idx, double *y) {
  int i = 0;
  // EXPECT: Guarded
  do
    y[idx[i]] -= i;
  while (++i < n);
}

KERNEL void count_down(int n, const int *ptr, const double *d, double *val) {
  // EXPECT: Guarded
  for (int r = n - 1; r >= 0; r--)
    for (int k = ptr[r + 1] - 1; k >= ptr[r]; k--)
      val[k] -= d[r];
}

KERNEL void count_down_unsigned(size_t n, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  while (n--)
    y[idx[n]] *= x[n];
}

KERNEL void unrolled_by_hand(int n, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i + 1 < n; i += 2) {
    y[idx[i]] += x[i];
    y[idx[i + 1]] += x[i + 1];
  }
}

KERNEL void stride_given(int n, int first, int stride, const int *idx, double *y) {
  // EXPECT: Guarded
  for (int i = first; i < n; i += stride)
    y[idx[i]] += i;
}

KERNEL void in_blocks(int n, int block, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int start = 0; start < n; start += block)
    for (int i = start; i < (start + block < n ? start + block : n); i++)
      y[i] += x[idx[i]];
}

KERNEL void one_based(int n, const int *ptr, const int *col, const double *x, double *val) {
  // EXPECT: Guarded
  for (int r = 1; r <= n; r++)
    for (int k = ptr[r - 1]; k <= ptr[r] - 1; k++)
      val[k - 1] *= x[col[k - 1] - 1];
}

KERNEL void indices_u16(uint16_t n, const uint16_t *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (uint16_t i = 0; i < n; i++)
    y[idx[i]] += x[i];
}

KERNEL void indices_i16(int n, const int16_t *ptr, double *val) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int16_t k = ptr[r]; k < ptr[r + 1]; k++)
      val[k] += r;
}

KERNEL void indices_u32(unsigned n, const unsigned *ptr, const unsigned *col, const double *x,
                        double *val) {
  // EXPECT: Guarded
  for (unsigned r = 0; r < n; r++)
    for (unsigned k = ptr[r]; k < ptr[r + 1]; k++)
      val[k] += x[col[k]];
}

KERNEL void indices_u64(size_t n, const size_t *ptr, double *val) {
  // EXPECT: Guarded
  for (size_t r = 0; r < n; r++)
    for (size_t k = ptr[r]; k < ptr[r + 1]; k++)
      val[k] *= r;
}

KERNEL void indices_i64(int64_t n, const int64_t *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int64_t i = 0; i < n; i++)
    y[idx[i]] -= x[i];
}

KERNEL void optional_scatter(int n, const int *p, const double *x, double *y) {
  // EXPECT: Guarded
  for (int k = 0; k < n; k++)
    y[p ? p[k] : k] = x[k];
}

KERNEL void optional_lengths(int n, const int *ptr, const int *len, const int *q, const double *x,
                             double *y) {
  // EXPECT: Guarded
  for (int k = 0; k < n; k++) {
    int r = q ? q[k] : k, end = len ? ptr[r] + len[r] : ptr[r + 1];
    for (int p = ptr[r]; p < end; p++)
      y[k] += x[p];
  }
}

KERNEL void negative_means_absent(int n, const int *map, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    if (map[i] >= 0)
      y[map[i]] *= x[i];
}

KERNEL void padded_rows(int n, int width, const int *col, const double *x, double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = 0; k < width; k++) {
      if (col[r * width + k] < 0)
        break;
      y[r] += x[col[r * width + k]];
    }
}

KERNEL void skip_diagonal(int n, const int *ptr, const int *col, const double *val, const double *x,
                          double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    if (ptr[r] == ptr[r + 1])
      continue;
    double sum = 0, pivot = 1;
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      if (col[k] == r) {
        pivot = val[k];
        continue;
      }
      sum += val[k] * x[col[k]];
    }
    y[r] = (y[r] - sum) / pivot;
  }
}

KERNEL void by_cases(int n, const int *kind, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    switch (kind[i] % 5) {
    case 0:
      y[idx[i]] = 0;
      break;
    case 1:
      y[idx[i]] += x[i];
      break;
    case 3:
      y[idx[i]] /= x[i];
      break;
    }
}

KERNEL void asserted(int n, const int *idx, const double *x, double *y) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++) {
    assert(idx[i] >= 0 && idx[i] < n);
    y[i] += x[idx[i]];
  }
}

// Nothing in the language keeps this variable from wrapping.
KERNEL void unsigned_stride(unsigned last, unsigned stride, const int *idx, double *y) {
  // EXPECT: Guarded
  for (unsigned i = 1; i <= last; i += stride)
    y[i] += idx[i];
}

// With an even width, the loop over the remainder never runs.
KERNEL void with_remainder(int n, long width, const int *ptr, const double *val, double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      for (long v = 0; v < (width & -2); v += 2)
        y[r * width + v] += val[k], y[r * width + v + 1] -= val[k];
      for (long v = width & -2; v < width; v++)
        y[r * width + v] *= val[k];
    }
}

SETUP int main(void) {
  static int ptr1[N + 1], col1[NNZ], map[N];
  static uint16_t perm16[N];
  static int16_t ptr16[N + 1];
  static size_t ptr64[N + 1];
  static int64_t perm64[N];
  make_inputs();
  for (int r = 0; r <= N; r++)
    ptr1[r] = ptr[r] + 1, ptr64[r] = ptr16[r] = (int16_t)ptr[r];
  for (int k = 0; k < NNZ; k++)
    col1[k] = col[k] + 1;
  for (int i = 0; i < N; i++)
    perm64[i] = perm16[i] = (uint16_t)perm[i], map[i] = key[i] < 8 ? -1 : perm[i];
  RUN(walk_across_rows(N, ptr, col, val, x, y));
  RUN(walk_by_lengths(N, len, x, y));
  RUN(counter_runs_on(N, ptr, col, x, y));
  RUN(pointer_range(perm, perm + N, x, y));
  RUN(row_pointers_as_pointers(N, ptr, x, y));
  RUN(while_loops(N, ptr, x, y));
  RUN(do_while(N, perm, y));
  RUN(count_down(N, ptr, x, y));
  RUN(count_down_unsigned(N, perm, x, y));
  RUN(unrolled_by_hand(N, perm, x, y));
  RUN(stride_given(N, 1, 3, perm, y));
  RUN(in_blocks(N, 25, any, x, y));
  RUN(one_based(N, ptr1, col1, x, y));
  RUN(indices_u16(N, perm16, x, y));
  RUN(indices_i16(N, ptr16, y));
  RUN(indices_u32(N, (unsigned *)ptr, (unsigned *)col, x, y));
  RUN(indices_u64(N, ptr64, y));
  RUN(indices_i64(N, perm64, x, y));
  RUN(optional_scatter(N, perm, x, y), optional_scatter(N, NULL, x, z));
  RUN(optional_lengths(N, ptr, len, NULL, x, y), optional_lengths(N, ptr, NULL, perm, x, z));
  RUN(negative_means_absent(N, map, x, y));
  RUN(padded_rows(N / 6, 6, map, x, y));
  RUN(skip_diagonal(N, ptr, col, val, x, y));
  RUN(by_cases(N, key, perm, x, y));
  RUN(asserted(N, any, x, y));
  RUN(unsigned_stride(N - 1, 3, any, y));
  RUN(with_remainder(N, DEPTH, ptr, val, y));
  return 0;
}
