// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Results that a private partial sum or a merge of extremes would get subtly wrong: the sign of a
// zero, an overflow to infinity, and which of several equal extremes is reported.
#include "Inputs/hazard.h"
#include <math.h>

enum { BINS = 64 };
static int bin[N], level[N];
static double term[N], total[BINS];

KERNEL void scatter_add(int n, const int *bin, const double *term, double *total) {
  for (int i = 0; i < n; i++)
    total[bin[i]] += term[i];
}

KERNEL void scatter_max(int n, const int *bin, const double *term, double *total) {
  for (int i = 0; i < n; i++)
    if (term[i] >= total[bin[i]])
      total[bin[i]] = term[i];
}

KERNEL void row_sums(int rows, int w, const double *term, double *total) {
  for (int r = 0; r < rows; r++) {
    double sum = -0.0;
    for (int k = 0; k < w; k++)
      sum += term[r * w + k];
    total[r] = sum;
  }
}

#define ARG_MIN(name, Value, before)                                                               \
  KERNEL int name(int n, const int *idx, const Value *v, Value best) {                             \
    int where = -1;                                                                                \
    for (int i = 0; i < n; i++)                                                                    \
      if (v[idx[i]] before best) {                                                                 \
        best = v[idx[i]];                                                                          \
        where = i;                                                                                 \
      }                                                                                            \
    return where;                                                                                  \
  }
ARG_MIN(first_int, int, <)
ARG_MIN(last_int, int, <=)
ARG_MIN(first_real, double, <)
ARG_MIN(last_real, double, <=)

SETUP int main(void) {
  static int perm[N];
  permutation(perm, N);
  random_keys(bin, N, BINS - 4);
  EACH_PLACE(at) {
    for (int i = 0; i < N; i++)
      term[i] = -0.0;
    for (int b = 0; b < BINS; b++)
      total[b] = -0.0;
    term[at] = 0.0;
    scatter_add(N, bin, term, total);
    SHOW(total);
    scatter_max(N, bin, term, total);
    SHOW(total);
    row_sums(BINS, N / BINS - place, term, total);
    SHOW(total);
    bin[0] = bin[at] = bin[N - 2];
    term[0] = term[at] = 1e308, term[N - 2] = -1e308;
    scatter_add(N, bin, term, total);
    SHOW(total);
    for (int i = 0; i < N; i++)
      term[i] = level[i] = place == 5 ? INT32_MAX : 1 + rnd(100);
    if (place < 4)
      term[perm[at]] = -0.0, term[perm[N - 2]] = 0.0, term[perm[at - 1]] = NAN;
    printf("%d %d %d %d\n", first_int(N, perm, level, INT32_MAX),
           last_int(N, perm, level, INT32_MAX), first_real(N, perm, term, INFINITY),
           last_real(N, perm, term, place ? 50 : NAN));
  }
  return 0;
}
