/* Sparse matrices: generated, or read from a file when built with -DMATRIX_MARKET. */
#ifndef KERNELS_MATRIX_H
#define KERNELS_MATRIX_H

#include "harness.h"

#ifdef MATRIX_MARKET
#include <compass_mtx.h>
#endif

/* Compressed sparse rows. */
typedef struct {
  int rows, cols;
  int *ptr, *col;
  double *val;
} Matrix;

/* `col` has one spare element, for loops that look one entry ahead. */
static inline Matrix new_matrix(int rows, int cols, double capacity) {
  int entries = fits_int(capacity);
  Matrix a = {rows, cols, ZEROS(int, rows + 1), ZEROS(int, entries + 1), ZEROS(double, entries)};
  return a;
}

static inline void free_matrix(Matrix a) {
  free(a.ptr);
  free(a.col);
  free(a.val);
}

static inline int entries(Matrix a) { return a.ptr[a.rows]; }

static inline double matrix_bytes(Matrix a) { return 12.0 * entries(a) + 4.0 * a.rows; }

/* Each diagonal of a generated matrix exceeds the rest of its row by this factor. */
#define DOMINANCE 1.05

/* A box of nodes, each coupled to its 6 or 26 neighbours and holding some unknowns. */
typedef struct {
  int nx, ny, nz, points, unknowns;
} Mesh;

static inline Mesh cube(int n, int points, int unknowns) {
  Mesh mesh = {n, n, n, points, unknowns};
  return mesh;
}

static inline int mesh_size(Mesh mesh) {
  return fits_int((double)mesh.nx * mesh.ny * mesh.nz * mesh.unknowns);
}

/* Rows `first` to `last - 1` of a symmetric positive definite operator with varying values. */
static inline Matrix mesh_rows(Mesh mesh, int first, int last) {
  int u = mesh.unknowns, count = 0;
  Matrix a = new_matrix(last - first, mesh_size(mesh), (double)(last - first) * mesh.points * u);
  for (int i = first; i < last; i++) {
    int node = i / u, x = node % mesh.nx, y = node / mesh.nx % mesh.ny,
        z = node / mesh.nx / mesh.ny;
    int diagonal = 0;
    double sum = 0;
    for (int dz = -(z > 0); dz <= (z + 1 < mesh.nz); dz++)
      for (int dy = -(y > 0); dy <= (y + 1 < mesh.ny); dy++) {
        if (mesh.points == 7 && dz && dy)
          continue;
        int reach = mesh.points == 27 || !(dz || dy), middle = node + (dz * mesh.ny + dy) * mesh.nx;
        int from = middle - (reach && x > 0), to = middle + (reach && x + 1 < mesh.nx);
        for (int j = from * u; j < (to + 1) * u; j++) {
          double weight = 0.5 + random_unit(0, (uint64_t)i * j + i + j);
          if (j == i)
            diagonal = count;
          else
            sum += weight;
          a.col[count] = j;
          a.val[count++] = -weight;
        }
      }
    a.val[diagonal] = sum > 0 ? DOMINANCE * sum : 1;
    a.ptr[i - first + 1] = count;
  }
  return a;
}

static inline Matrix mesh_matrix(Mesh mesh) { return mesh_rows(mesh, 0, mesh_size(mesh)); }

/* Rows of 1 to 2 * mean - 1 sorted entries, scattered over `band` columns near the diagonal. */
static inline Matrix random_matrix(int n, int mean, int band) {
  band = band < n ? band : n;
  Matrix a = new_matrix(n, n, n * (2.0 * mean - 1));
  for (int i = 0; i < n; i++)
    a.ptr[i + 1] = a.ptr[i] + (int)fmin(band, 1 + random_unit(0, i) * (2.0 * mean - 1));
  for (int i = 0; i < n; i++) {
    int first = (int)((double)i / n * (n - band)), gap = band / (a.ptr[i + 1] - a.ptr[i]);
    for (int j = a.ptr[i]; j < a.ptr[i + 1]; j++) {
      a.col[j] = first + (j - a.ptr[i]) * gap + (int)(random_unit(1, j) * gap);
      a.val[j] = 0.5 + random_unit(2, j);
    }
  }
  return a;
}

/* Consumes `a`, and returns the entries that `keep` accepts. */
static inline Matrix select_entries(Matrix a, bool (*keep)(int row, int col)) {
  Matrix kept = new_matrix(a.rows, a.cols, entries(a));
  int count = 0;
  for (int i = 0; i < a.rows; i++) {
    for (int j = a.ptr[i]; j < a.ptr[i + 1]; j++)
      if (keep(i, a.col[j])) {
        kept.col[count] = a.col[j];
        kept.val[count++] = a.val[j];
      }
    kept.ptr[i + 1] = count;
  }
  free_matrix(a);
  return kept;
}

static inline bool in_lower_triangle(int row, int col) { return col <= row; }
static inline bool in_upper_triangle(int row, int col) { return col >= row; }

static inline Matrix transposed(Matrix a) {
  Matrix t = new_matrix(a.cols, a.rows, entries(a));
  for (int j = 0; j < entries(a); j++)
    t.ptr[a.col[j]]++;
  for (int i = 0; i < t.rows; i++)
    t.ptr[i + 1] += t.ptr[i];
  for (int i = a.rows - 1; i >= 0; i--)
    for (int j = a.ptr[i]; j < a.ptr[i + 1]; j++) {
      int at = --t.ptr[a.col[j]];
      t.col[at] = i;
      t.val[at] = a.val[j];
    }
  return t;
}

/* The matrix in a file, or its real part. */
static inline Matrix file_matrix(const char *path) {
#ifdef MATRIX_MARKET
  const compass_mtx *file = compass_mtx_read(path);
  if (file->error)
    refuse("%s", file->error);
  Matrix a = new_matrix(file->rows, file->cols, file->ptr[file->rows]);
  memcpy(a.ptr, file->ptr, (a.rows + 1) * sizeof *a.ptr);
  memcpy(a.col, file->idx, entries(a) * sizeof *a.col);
  memcpy(a.val, file->val, entries(a) * sizeof *a.val);
  compass_mtx_free(file);
  if (entries(a) == 0)
    refuse("%s: the matrix has no entries", path);
  for (int j = 0; j < entries(a); j++)
    if (!isfinite(a.val[j]))
      refuse("%s: the matrix holds an infinity or a NaN, so results cannot be checked", path);
  return a;
#else
  refuse("to read '%s', build with -DMATRIX_MARKET and link with -lcompass_mtx", path);
#endif
}

static inline Matrix square_file_matrix(const char *path) {
  Matrix a = file_matrix(path);
  if (a.rows != a.cols)
    refuse("%s: this program needs a square matrix, not %d by %d", path, a.rows, a.cols);
  return a;
}

/* For solvers: the file's A + A', with a dominant diagonal that makes it positive definite. */
static inline Matrix definite_file_matrix(const char *path) {
  Matrix a = square_file_matrix(path), t = transposed(a);
  Matrix s = new_matrix(a.rows, a.rows, 2.0 * entries(a) + a.rows);
  int count = 0;
  for (int i = 0; i < a.rows; i++) {
    int p = a.ptr[i], q = t.ptr[i], diagonal = -1;
    double sum = 0;
    while (p < a.ptr[i + 1] || q < t.ptr[i + 1] || diagonal < 0) {
      int in_a = p < a.ptr[i + 1] ? a.col[p] : INT_MAX,
          in_t = q < t.ptr[i + 1] ? t.col[q] : INT_MAX;
      int j = in_a < in_t ? in_a : in_t;
      if (diagonal < 0 && j >= i) {
        j = i;
        diagonal = count;
      }
      double value = (in_a == j ? a.val[p++] : 0) + (in_t == j ? t.val[q++] : 0);
      sum += j == i ? 0 : fabs(value);
      s.col[count] = j;
      s.val[count++] = value;
    }
    s.val[diagonal] = sum > 0 ? DOMINANCE * sum : 1;
    s.ptr[i + 1] = count;
  }
  free_matrix(a);
  free_matrix(t);
  return s;
}

/* The user's matrix made positive definite, or else the mesh's. */
static inline Matrix definite_matrix(const Options *options, Mesh mesh) {
  return options->matrix ? definite_file_matrix(options->matrix) : mesh_matrix(mesh);
}

static inline void report_matrix(Matrix a) {
  printf("matrix: %d by %d, %d entries\n", a.rows, a.cols, entries(a));
}

static inline Sum row_times(Matrix a, int row, const double *x) {
  Sum sum = {0, 0};
  for (int j = a.ptr[row]; j < a.ptr[row + 1]; j++)
    add_term(&sum, a.val[j] * x[a.col[j]]);
  return sum;
}

/* A new vector that holds A x. */
static inline double *times(Matrix a, const double *x) {
  double *y = ZEROS(double, a.rows);
  for (int i = 0; i < a.rows; i++)
    y[i] = row_times(a, i, x).value;
  return y;
}

#endif
