// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The loop's stores land on what steers it: its row pointer, its bound, its stride, the base
// pointer of its output, and the list of rows.
#include "Inputs/hazard.h"

struct table {
  int n, stride;
  int *ptr, *out;
  double *y;
};
static int ptr[N + 1], idx[N], out[4 * N];
static double y[2][N], *next[N];

KERNEL void own_row_pointer(const struct table *t) {
  for (int r = 0; r < t->n; r++)
    for (int k = t->ptr[r]; k < t->ptr[r + 1]; k++)
      t->out[k] = k + (r & 1);
}

KERNEL void own_bound(const struct table *t, int *const *to, const int *value) {
  for (int i = 0; i < t->n; i++)
    *to[i] = value[i];
}

KERNEL void own_stride(const struct table *t, int n, int *const *to, double *y) {
  for (int i = 0; i < n; i++) {
    y[i * t->stride] = 0.5 * y[i * t->stride] + i;
    *to[i] = 0;
  }
}

KERNEL void own_base(const struct table *t, int n, double **const *to, double *other) {
  for (int i = 0; i < n; i++) {
    t->y[i] += i;
    *to[i] = other;
  }
}

KERNEL void own_list(int n, const int *list, int *out) {
  for (int i = 0; i < n; i++)
    out[list[i]] = i;
}

SETUP int main(void) {
  static int *to[N];
  static double **to_base[N];
  struct table t = {N, 1, ptr, out, y[0]};
  for (int shift = -1; shift < 3; shift++) {
    for (int r = 0; r <= N; r++)
      out[r + 1] = r;
    t.ptr = out + 1;
    t.out = shift < 0 ? out + 2 * N : out + 1 + shift;
    own_row_pointer(&t);
    SHOW(out);
  }
  EACH_PLACE(at) {
    for (int i = 0; i < N; i++) {
      to[i] = &out[i];
      to_base[i] = &next[i];
      idx[i] = at + 1 + rnd(N - at);
    }
    to[at] = &t.n;
    t.n = N;
    own_bound(&t, to, idx);
    SHOW(out);
    to[at] = &t.stride;
    t.stride = 1;
    own_stride(&t, N, to, y[0]);
    to_base[at] = &t.y;
    t.y = y[0];
    own_base(&t, N, to_base, y[1]);
    SHOW(y);
    permutation(idx, N);
    own_list(N, idx, place ? idx : out);
    SHOW(idx);
  }
  return 0;
}
