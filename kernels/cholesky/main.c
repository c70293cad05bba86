/* Supernodal Cholesky factorisation of a 7-point operator on an n^3 mesh, in nested dissection
   order. The numeric phase is timed, its dense arithmetic included. */
#include "kernel.h"
#include "symbolic.h"
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

static const double MAX_FLOPS = 1e13;

/* L L' x, which is the sum over L's columns c of c (c . x). */
static double *factor_times(const Factor *L, const double *x) {
  double *y = ZEROS(double, L->n);
  for (int s = 0; s < L->nsuper; s++) {
    int height = L->pi[s + 1] - L->pi[s];
    const int *row = L->Ls + L->pi[s];
    for (int j = 0; j < L->super[s + 1] - L->super[s]; j++) {
      const double *column = L->Lx + L->px[s] + j * height;
      double dot = 0;
      for (int i = j; i < height; i++)
        dot += column[i] * x[row[i]];
      for (int i = j; i < height; i++)
        y[row[i]] += column[i] * dot;
    }
  }
  return y;
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  Matrix a = definite_matrix(&options, cube(option(&options, "n", 4, 28), 7, 1));
  a = permuted(a, dissection_order(a));
  Factor L = analyse(a);
  double flops = 0;
  for (int k = 0; k < L.n; k++) {
    int s = L.super_of[k], height = L.pi[s + 1] - L.pi[s] - (k - L.super[s]);
    flops += (double)height * height;
  }
  if (flops > MAX_FLOPS)
    refuse("the factor needs %.1e operations, and the limit is %.0e", flops, MAX_FLOPS);
  int repeat = repeat_option(&options, flops + 2000.0 * L.n, 2.4e9);

  double start = now();
  for (int r = 0; r < repeat; r++)
    factorise(&a, &L);
  report_time(now() - start, repeat * (matrix_bytes(a) + 8.0 * L.px[L.nsuper]), repeat * flops);

  double *x = random_vector(1, L.n), *y = factor_times(&L, x);
  bool right = true;
  for (int i = 0; i < L.n; i++)
    right &= agrees(row_times(a, i, x), y[i]);
  report_matrix(a);
  printf("factor: %d supernodes, %d values\n", L.nsuper, L.px[L.nsuper]);
  REPORT_HASH(L.Lx, L.px[L.nsuper]);
  check("L L' x is A x", right);
}
