// Checks an emitted kernel k against a plain loop, on awkward matrices and at
// several thread counts. Build it with -DSPMV, -DSPMM and so on. With an
// argument, it skips the large matrices.
#include "k.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined SPMM || defined SPMM_SYMMETRIC || defined SDDMM
enum { W = 16 };
#else
enum { W = 1 };
#endif

typedef struct {
  const char *name;
  int rows, cols, *ptr, *idx;
  double *val;
} Matrix;

static unsigned hash(unsigned a, unsigned b) {
  unsigned long h = (a * 0x9e3779b97f4a7c15 + b + 1) * 0xd6e8feb86659fd93;
  return (h ^ h >> 29) * 0xd6e8feb86659fd93 >> 36;
}

// An array that ends where memory does, so that reading past it crashes.
static double *fenced(size_t count) {
  size_t bytes = (count * 8 + 4095) / 4096 * 4096;
  char *start = mmap(0, bytes + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(start + bytes, 4096, PROT_NONE);
  return (double *)(start + bytes) - count;
}

// Columns of row i, for each kind of matrix. Those out of range are dropped.
typedef int Row(int i, int *columns);

static int empty(int i, int *columns) { return 0; }

static int stencil(int i, int *columns) {
  int offsets[] = {-37, -36, -1, 0, 1, 36, 37}, n = 0;
  for (int k = 0; k < 7; k++)
    if (hash(2 * i + offsets[k], abs(offsets[k])) % 10)
      columns[n++] = i + offsets[k];
  return n;
}

static int blocks(int i, int *columns) {
  int nodes[] = {-20, -1, 0, 1, 20}, n = 0;
  for (int k = 0; k < 15; k++)
    if (hash(i, k) % 16)
      columns[n++] = (i / 3 + nodes[k / 3]) * 3 + k % 3;
  return n;
}

// Unsorted, with repeats, empty rows and a few long ones.
static int messy(int i, int *columns) {
  int n = i % 97 == 5 ? 600 : i % 11 == 0 ? 0 : hash(i, 0) % 14;
  for (int k = 0; k < n; k++)
    columns[k] = i - 4 + hash(i, k + 1) % (n > 20 ? 400 : 9);
  return n;
}

// Too far apart for 16 bits.
static int scattered(int i, int *columns) {
  int n = i % 16 < 12 && i > 100 ? 0 : 5;
  for (int k = 0; k < n; k++)
    columns[k] = hash(i, k) % 70001;
  return n;
}

static Matrix make(const char *name, int rows, int cols, Row *row) {
  Matrix a = {name, rows, cols, calloc(rows + 1, 4), malloc(1 << 20)};
  for (int i = 0, columns[600]; i < rows; i++) {
    a.ptr[i + 1] = a.ptr[i];
    for (int k = 0, n = row(i, columns); k < n; k++)
      if (columns[k] >= 0 && columns[k] < cols)
        a.idx[a.ptr[i + 1]++] = columns[k];
  }
  a.val = fenced(a.ptr[rows]);
  return a;
}

// Values are mostly symmetric, include zeros, and sum exactly in any order.
// Some need more bits than f32 has. Special ones have the bits of padding.
static void fill(Matrix a, int seed, int special) {
  for (int i = 0; i < a.rows; i++)
    for (int p = a.ptr[i]; p < a.ptr[i + 1]; p++) {
      unsigned h = hash(i + a.idx[p] + seed, abs(i - a.idx[p]));
      a.val[p] = h % 9 - 4.0 + (h % 7 ? 0 : 0x1p-26) + (hash(p, 0) % 20 == 0);
      if (special && p % 501 == 7)
        memset(&a.val[p], 0xff, 8);
    }
}

static size_t inputs(Matrix a), outputs(Matrix a);

#if defined SPMV || defined SPMM
static size_t inputs(Matrix a) { return a.cols * W; }
static size_t outputs(Matrix a) { return a.rows * W; }
#elif defined SPMV_TRANSPOSED || defined MIN_PLUS
static size_t inputs(Matrix a) { return a.rows; }
static size_t outputs(Matrix a) { return a.cols; }
#else
static size_t inputs(Matrix a) { return fmax(a.rows, a.cols) * W; }
#ifdef SDDMM
static size_t outputs(Matrix a) { return a.ptr[a.rows]; }
#define k_run(plan, x, y) k_run(plan, x, x, y)
#else
static size_t outputs(Matrix a) { return inputs(a); }
#endif
#endif

static void reference(Matrix a, const double *x, double *y) {
  memset(y, 0, outputs(a) * 8);
#ifdef MIN_PLUS
  for (int j = 0; j < a.cols; j++)
    y[j] = INFINITY;
#endif
  for (int i = 0; i < a.rows; i++)
    for (int p = a.ptr[i]; p < a.ptr[i + 1]; p++)
      for (int k = 0, j = a.idx[p]; k < W; k++) {
        double v = a.val[p];
#if defined SPMV_TRANSPOSED
        y[j] += v * x[i];
#elif defined MIN_PLUS
        y[j] = isnan(y[j]) || y[j] < x[i] + v ? y[j] : x[i] + v;
#elif defined SDDMM
        y[p] += v * (x[i * W + k] * x[j * W + k]);
#else
        y[i * W + k] += v * x[j * W + k];
#endif
#ifdef SPMM_SYMMETRIC
        if (i != j)
          y[j * W + k] += v * x[i * W + k];
#endif
      }
}

static void require(int holds, Matrix a, const char *what) {
  if (!holds) {
    printf("%s: %s\n", a.name, what);
    exit(1);
  }
}

static void check(Matrix a) {
  size_t n = outputs(a);
  double *x = fenced(inputs(a)), *y = fenced(n), *wanted = fenced(n);
  fill(a, 0, 0);
  omp_set_num_threads(2);
  k_plan *plan = k_inspect(a.rows, a.cols, a.ptr, a.idx, a.val);
  require(plan && !k_error(), a, "no plan");
  for (int special = 0; special < 2; special++) {
    for (size_t j = 0; j < inputs(a); j++) {
      x[j] = hash(j, 1) % 15 - 7.0;
      if (special && j % (41 * W) == 0)
        x[j] = j % 3 ? INFINITY : NAN;
    }
    reference(a, x, wanted);
    memset(y, 0x55, n * 8);
    k_run(plan, x, y);
    for (size_t i = 0; i < n; i++)
      require(y[i] == wanted[i] || (isnan(y[i]) && isnan(wanted[i])), a,
              special ? "wrong with special values" : "wrong");
    fill(a, 1, !special);
    require(k_refresh(plan, a.ptr, a.idx, a.val) == 0, a, "no refresh");
  }

  // Now sums round, so their order shows.
  for (size_t j = 0; j < inputs(a); j++)
    x[j] = 1.0 / (1 + hash(j, 2) % 1000);
  k_run(plan, x, wanted);
  k_free(plan);
  for (int threads = 1; threads < 10; threads *= 3) {
    omp_set_num_threads(threads);
    plan = k_inspect(a.rows, a.cols, a.ptr, a.idx, a.val);
    k_run(plan, x, y);
    require(!memcmp(y, wanted, n * 8), a, "bits depend on the thread count");
    k_free(plan);
  }
}

int main(int argc, char **argv) {
  check(make("0 x 0", 0, 0, empty));
  check(make("no entries", 5, 7, empty));
  check(make("1 x 1", 1, 1, stencil));
  check(make("small", 101, 101, messy));
  check(make("small and wide", 50, 83, blocks));
  check(make("small and tall", 83, 50, stencil));
  if (argc == 1) {
    check(make("stencil", 4099, 4099, stencil));
    check(make("blocks", 2000, 2000, blocks));
    check(make("messy", 2503, 2503, messy));
    check(make("tall", 3001, 1700, blocks));
    check(make("wide", 1500, 70001, scattered));
    if (W == 1)
      check(make("scattered", 70001, 70001, scattered));
  }
}
