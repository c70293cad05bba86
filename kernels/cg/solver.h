/* Jacobi-preconditioned conjugate gradients, on one process's rows. */
#ifndef CG_SOLVER_H
#define CG_SOLVER_H

#include "kernel.h"

/* The program says how processes work together. `exchange` takes a vector as long as the matrix is
   wide, with this process's part filled in, and fills in the rest of what its rows read. */
static double sum_over_processes(double part);
static void exchange(double *vector);

enum { MAX_ITERATIONS = 1000 };
static const double TOLERANCE = 1e-8;

typedef struct {
  Matrix a;
  int first; /* the column of the first row's diagonal */
  double *diagonal, *b, *x, *r, *z, *q;
  double *p; /* as long as the matrix is wide */
} Solver;

/* Sets up A x = b for a random solution. `first_row` is where `a` starts in the whole matrix. */
static Solver new_solver(Matrix a, int first, int first_row) {
  int n = a.rows;
  double *solution = ZEROS(double, a.cols);
  for (int j = 0; j < a.cols; j++)
    solution[j] = 0.5 + random_unit(1, first_row - first + j);
  Solver s = {.a = a, .first = first, .diagonal = ZEROS(double, n), .b = times(a, solution)};
  s.x = OUTPUT(double, n);
  s.r = OUTPUT(double, n);
  s.z = OUTPUT(double, n);
  s.q = OUTPUT(double, n);
  s.p = OUTPUT(double, a.cols);
  for (int i = 0; i < n; i++)
    for (int j = a.ptr[i]; j < a.ptr[i + 1]; j++)
      if (a.col[j] == first + i)
        s.diagonal[i] = a.val[j];
  free(solution);
  return s;
}

/* Solves from x = 0, and returns the number of iterations. */
static int solve(const Solver *s) {
  int n = s->a.rows, iterations = 0;
  double *p = s->p + s->first;
  memset(s->x, 0, n * sizeof *s->x);
  memcpy(s->r, s->b, n * sizeof *s->r);
  precondition(n, s->diagonal, s->r, p);
  double rho = sum_over_processes(dot(n, s->r, p)), goal = TOLERANCE * TOLERANCE * rho;
  while (rho > goal && iterations < MAX_ITERATIONS) {
    exchange(s->p);
    spmv(&s->a, s->p, s->q);
    double alpha = rho / sum_over_processes(dot(n, p, s->q)), previous = rho;
    axpy(n, alpha, p, s->x);
    axpy(n, -alpha, s->q, s->r);
    precondition(n, s->diagonal, s->r, s->z);
    rho = sum_over_processes(dot(n, s->r, s->z));
    xpby(n, s->z, rho / previous, p);
    iterations++;
  }
  return iterations;
}

/* Whether b - A x, computed afresh, is as small as the solver claims. */
static bool converged(const Solver *s) {
  double residual = 0, norm = 0;
  memcpy(s->p + s->first, s->x, s->a.rows * sizeof *s->x);
  exchange(s->p);
  for (int i = 0; i < s->a.rows; i++) {
    double difference = s->b[i] - row_times(s->a, i, s->p).value;
    residual += difference * difference / s->diagonal[i];
    norm += s->b[i] * s->b[i] / s->diagonal[i];
  }
  return sqrt(sum_over_processes(residual) / sum_over_processes(norm)) < 2 * TOLERANCE;
}

static double iteration_bytes(Matrix a) { return matrix_bytes(a) + 8.0 * 18 * a.rows; }
static double iteration_flops(Matrix a) { return 2.0 * entries(a) + 11.0 * a.rows; }

#endif
