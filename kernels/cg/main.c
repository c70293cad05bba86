/* A whole conjugate-gradient solve of a 27-point operator on an n^3 mesh. */
#include "solver.h"
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

static double sum_over_processes(double part) { return part; }
static void exchange(double *vector) { (void)vector; }

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  Matrix a = definite_matrix(&options, cube(option(&options, "n", 8, 60), 27, 1));
  int repeat = option(&options, "repeat", 1, (int)ceil(5e6 / (entries(a) + 100))), iterations = 0;
  Solver solver = new_solver(a, 0, 0);

  double start = now();
  for (int r = 0; r < repeat; r++)
    iterations = solve(&solver);
  report_time(now() - start, iteration_bytes(a) * iterations * repeat,
              iteration_flops(a) * iterations * repeat);

  report_matrix(a);
  printf("iterations: %d\n", iterations);
  REPORT_HASH(solver.x, a.rows);
  check("the true residual meets the tolerance", converged(&solver));
}
