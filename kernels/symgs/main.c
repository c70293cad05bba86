/* Repeated symmetric Gauss-Seidel sweeps, multigrid's usual smoother, for a 27-point operator on an
   n^3 mesh. */
#include "kernel.h"
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  Matrix a = definite_matrix(&options, cube(option(&options, "n", 10, 56), 27, 1));
  int n = a.rows, repeat = repeat_option(&options, entries(a), 1.2e8);
  double *solution = random_vector(1, n), *b = times(a, solution);
  double *diagonal = ZEROS(double, n), *x = ZEROS(double, n), *replay = OUTPUT(double, n);
  for (int i = 0; i < n; i++)
    for (int j = a.ptr[i]; j < a.ptr[i + 1]; j++)
      if (a.col[j] == i)
        diagonal[i] = a.val[j];

  double start = now();
#ifdef _OPENMP
  Levels levels = find_levels(n, a.ptr, a.col);
#endif
  for (int r = 0; r < repeat; r++) {
    if (r == repeat - 1)
      memcpy(replay, x, n * sizeof *x);
#ifdef _OPENMP
    symgs_by_levels(&levels, &a, diagonal, b, x);
#else
    symgs(&a, diagonal, b, x);
#endif
  }
  report_time(now() - start, 2 * (matrix_bytes(a) + 32.0 * n) * repeat,
              4.0 * (entries(a) + n) * repeat);

  for (int step = 0; step < 2 * n; step++) {
    int i = step < n ? step : 2 * n - 1 - step;
    replay[i] += (b[i] - row_times(a, i, replay).value) / diagonal[i];
  }
  /* The error starts below 1.5, and each sweep divides it by at least the dominance. */
  double bound = 1.5 * pow(DOMINANCE, -2.0 * repeat) + 1e-10;
  bool contracts = true, replays = true;
  for (int i = 0; i < n; i++) {
    contracts &= fabs(x[i] - solution[i]) <= bound;
    replays &= fabs(x[i] - replay[i]) <= 1e-10;
  }
  report_matrix(a);
  REPORT_HASH(x, n);
  check("the last pair of sweeps can be replayed", replays);
  check("the error is within its bound", contracts);
}
