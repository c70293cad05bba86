// RUN: %same -O2 %s | %verdicts %s
// Arrays behind struct fields and chains of pointers, and elements that are records.
#include "Inputs/data.h"
#include <complex.h>

struct vector {
  int size;
  double *data;
};
struct matrix {
  int n, *ptr, *col;
  double *val;
};
struct level {
  struct matrix *a;
  struct vector *x, *y;
};
struct row {
  int length, *col;
  double *val;
};
struct particle {
  double position[3], mass;
  int cell;
};
struct entry {
  int col;
  double val;
};
struct matrix *current;

KERNEL void through_fields(const struct matrix *a, const struct vector *x, struct vector *y) {
  // EXPECT: Guarded
  for (int r = 0; r < a->n; r++)
    for (int k = a->ptr[r]; k < a->ptr[r + 1]; k++)
      y->data[r] += a->val[k] * x->data[a->col[k]];
}

KERNEL void through_chains(const struct level *l) {
  // EXPECT: Guarded
  for (int r = 0; r < l->y->size; r++)
    for (int k = l->a->ptr[r]; k < l->a->ptr[r + 1]; k++)
      l->y->data[r] -= l->a->val[k] * l->x->data[l->a->col[k]];
}

// Each int store makes LLVM reload the bounds.
KERNEL void reloaded_bounds(const struct matrix *a, const int *renumber, int *out) {
  // EXPECT: Guarded
  for (int r = 0; r < a->n; r++)
    for (int k = a->ptr[r]; k < a->ptr[r + 1]; k++)
      out[k] = renumber[a->col[k]];
}

// Each char store makes LLVM reload the pointers too.
KERNEL void reloaded_pointers(char *upper) {
  // EXPECT: Guarded
  for (int r = 0; r < current->n; r++)
    for (int k = current->ptr[r]; k < current->ptr[r + 1]; k++)
      upper[k] = current->col[k] > r;
}

KERNEL void read_owned_rows(int n, const struct row *rows, const double *x, double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int k = 0; k < rows[r].length; k++)
      sum += rows[r].val[k] * x[rows[r].col[k]];
    y[r] = sum;
  }
}

KERNEL void write_owned_rows(int n, const struct row *rows, const double *d) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = 0; k < rows[r].length; k++)
      rows[r].val[k] *= d[r];
}

KERNEL void pointer_table(int n, double *const *target, const double *x) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    *target[i] += x[i];
}

KERNEL void interleaved_entries(int n, const int *ptr, struct entry *e, const double *d) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      e[k].val += d[e[k].col];
}

KERNEL void record_fields(int n, const int *moving, const double *field, struct particle *p) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    for (int d = 0; d < 3; d++)
      p[moving[i]].position[d] += field[3 * p[moving[i]].cell + d] / p[moving[i]].mass;
}

KERNEL void record_copies(int n, const int *to, const struct particle *in, struct particle *out) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    out[to[i]] = in[i];
}

KERNEL void complex_product(int n, const int *ptr, const int *col, const double complex *val,
                            const double complex *x, double complex *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++) {
    double complex sum = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += val[k] * x[col[k]];
    y[r] = sum;
  }
}

KERNEL void copy_rows(int n, int width, const int *from, const double *x, double *y) {
  // EXPECT: Guarded
  for (int r = 0; r < n; r++)
    memcpy(y + r * width, x + from[r] * width, width * sizeof *y);
}

KERNEL void clear_rows(int n, const int *rows, const int *ptr, double *val) {
  // EXPECT: Guarded
  for (int i = 0; i < n; i++)
    memset(val + ptr[rows[i]], 0, (ptr[rows[i] + 1] - ptr[rows[i]]) * sizeof *val);
}

SETUP int main(void) {
  static struct row owned[N];
  static struct entry entries[NNZ];
  static struct particle particles[N], moved[N];
  static double complex cval[NNZ], cx[N], cy[N];
  static double *target[N];
  make_inputs();
  struct matrix a = {N, ptr, col, val};
  struct vector in = {N, x}, out = {N, y};
  struct level level = {&a, &in, &out};
  current = &a;
  for (int r = 0; r < N; r++) {
    owned[r] = (struct row){len[r], col + ptr[r], z + WIDEST * perm[r]};
    target[r] = &y[perm[r]];
    particles[r].mass = b[r], particles[r].cell = any[r];
    cx[r] = x[r] + I * b[r];
  }
  for (int k = 0; k < NNZ; k++)
    entries[k].col = col[k], cval[k] = val[k] - I * x[k];
  RUN(through_fields(&a, &in, &out));
  RUN(through_chains(&level));
  RUN(reloaded_bounds(&a, perm, iy));
  RUN(reloaded_pointers((char *)iy));
  RUN(read_owned_rows(N, owned, x, y));
  RUN(write_owned_rows(N, owned, b));
  RUN(pointer_table(N, target, x));
  RUN(interleaved_entries(N, ptr, entries, x), SHOW(entries));
  RUN(record_fields(N / 2, rows, x, particles), SHOW(particles));
  RUN(record_copies(N, perm, particles, moved), SHOW(moved));
  RUN(complex_product(N, ptr, col, cval, cx, cy), SHOW(cy));
  RUN(copy_rows(N, DEPTH, any, x, y));
  RUN(clear_rows(N / 2, rows, ptr, y));
  return 0;
}
