/* Repeated solves with the lower triangle of a 7-point operator on an n^3 mesh, as when applying a
   preconditioner. With chain=1 the mesh is a line of n^3 nodes, so each row needs the one before.
   With changing=1 one index of the matrix changes before every solve. */
#include "../common/matrix.h"
#include "kernel.h"
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

/* Points the first entry of one of the last rows at another earlier row. */
static void change_pattern(Matrix l, int step) {
  int row = l.rows - 1 - step % (l.rows / 2 + 1), first = l.ptr[row];
  if (l.col[first] < row)
    l.col[first] = (l.col[first] + row - 1) % row;
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N chain=1 changing=1 MATRIX");
  Mesh mesh = cube(option(&options, "n", 16, 100), 7, 1);
  if (option(&options, "chain", 0, 0))
    mesh = (Mesh){mesh_size(mesh), 1, 1, 7, 1};
  Matrix l = select_entries(definite_matrix(&options, mesh), in_lower_triangle);
  int n = l.rows, repeat = repeat_option(&options, entries(l) + 4.0 * n, 3.2e8);
  bool changing = option(&options, "changing", 0, 0);
  double *b = random_vector(1, n), *x = OUTPUT(double, n);
#ifdef _OPENMP
  Levels levels = {0, NULL, NULL};
#endif

  double start = now();
  for (int r = 0; r < repeat; r++) {
    b[r % n] += 1;
    if (changing)
      change_pattern(l, r);
#ifdef _OPENMP
    if (r == 0 || changing) {
      free_levels(levels);
      levels = find_levels(n, l.ptr, l.col);
    }
    solve_by_levels(&levels, l.ptr, l.col, l.val, b, x);
#else
    solve(n, l.ptr, l.col, l.val, b, x);
#endif
  }
  report_time(now() - start, repeat * (matrix_bytes(l) + 16.0 * n),
              repeat * (2.0 * entries(l) - n));

  bool right = true;
  for (int i = 0; i < n; i++)
    right &= agrees(row_times(l, i, x), b[i]);
  report_matrix(l);
  REPORT_HASH(x, n);
  check("L x is b", right);
}
