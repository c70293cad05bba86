#include "kernel.h"

/* In multiply-adds. The twin leaves the maps serial: they are too short to gain from threads. */
enum { WORTH_THREADS = 50000 };

/* Column j of the lower trapezoid of C = B B1', where B is m by k, and B1 is its first rows. */
static inline void product_column(int j, int m, int k, const double *B, int ldb, double *C) {
  for (int i = j; i < m; i++)
    C[i + j * m] = 0;
  for (int t = 0; t < k; t++) {
    double factor = B[j + t * ldb];
    for (int i = j; i < m; i++)
      C[i + j * m] += B[i + t * ldb] * factor;
  }
}

static inline void assemble_column(int j, int ndrow2, const int *RelativeMap, const double *C,
                                   int psx, int nsrow, double *Lx) {
  int px = psx + RelativeMap[j] * nsrow;
  for (int i = j; i < ndrow2; i++)
    Lx[px + RelativeMap[i]] -= C[i + ndrow2 * j];
}

/* Rows `first` to `last - 1` of column k of a block with m rows, given its earlier columns. */
static void eliminate(int m, int k, int first, int last, double *B) {
  for (int t = 0; t < k; t++) {
    double factor = B[k + t * m];
    for (int i = first; i < last; i++)
      B[i + k * m] -= B[i + t * m] * factor;
  }
  double pivot = first == k ? sqrt(B[k + k * m]) : B[k + k * m];
  for (int i = first; i < last; i++)
    B[i + k * m] /= pivot;
}

/* Factorises the top n by n of an m by n block, and solves for the rows below it, in panels. */
static void factor_block(int m, int n, double *B) {
  enum { PANEL = 64 };
  for (int k = 0; k < n; k++)
    eliminate(m, k, k, n, B);
#pragma omp parallel for schedule(static) if ((long)(m - n) * n * n > WORTH_THREADS)
  for (int first = n; first < m; first += PANEL)
    for (int k = 0; k < n; k++)
      eliminate(m, k, first, first + PANEL < m ? first + PANEL : m, B);
}

/* Left-looking: each supernode gathers the updates of the descendants that wait in its list. */
void factorise(const Matrix *A, Factor *L) {
  const int *Ap = A->ptr, *Ai = A->col, *Ls = L->Ls;
  const double *Ax = A->val;
  double *Lx = L->Lx, *C = ZEROS(double, L->max_update);
  int *Map = ZEROS(int, L->n), *RelativeMap = ZEROS(int, L->n);
  int *Head = ZEROS(int, L->nsuper), *Next = ZEROS(int, L->nsuper), *Lpos = ZEROS(int, L->nsuper);
  for (int s = 0; s < L->nsuper; s++)
    Head[s] = -1;

  for (int s = 0; s < L->nsuper; s++) {
    int k1 = L->super[s], k2 = L->super[s + 1], nscol = k2 - k1;
    int psi = L->pi[s], nsrow = L->pi[s + 1] - psi, psx = L->px[s];

    for (int p = psx; p < psx + nsrow * nscol; p++)
      Lx[p] = 0;

    for (int k = 0; k < nsrow; k++)
      Map[Ls[psi + k]] = k;

    for (int k = k1; k < k2; k++)
      for (int p = Ap[k]; p < Ap[k + 1]; p++)
        if (Ai[p] >= k)
          Lx[psx + Map[Ai[p]] + (k - k1) * nsrow] = Ax[p];

    for (int d = Head[s], dnext; d != -1; d = dnext) {
      int ndcol = L->super[d + 1] - L->super[d], ndrow = L->pi[d + 1] - L->pi[d];
      int pdi1 = L->pi[d] + Lpos[d], ndrow2 = ndrow - Lpos[d], ndrow1 = 0;
      while (ndrow1 < ndrow2 && Ls[pdi1 + ndrow1] < k2)
        ndrow1++;
      const double *B = Lx + L->px[d] + Lpos[d];

      for (int i = 0; i < ndrow2; i++)
        RelativeMap[i] = Map[Ls[pdi1 + i]];

#ifdef _OPENMP
      /* Most updates are tiny, and even a region whose `if` clause is false costs more. */
      if ((long)ndrow1 * ndrow2 * ndcol > WORTH_THREADS) {
#pragma omp parallel for schedule(static) firstprivate(ndrow, ndrow2, ndcol, psx, nsrow, B, C, Lx)
        for (int j = 0; j < ndrow1; j++) {
          product_column(j, ndrow2, ndcol, B, ndrow, C);
          assemble_column(j, ndrow2, RelativeMap, C, psx, nsrow, Lx);
        }
      } else
#endif
      {
        for (int j = 0; j < ndrow1; j++)
          product_column(j, ndrow2, ndcol, B, ndrow, C);
        for (int j = 0; j < ndrow1; j++)
          assemble_column(j, ndrow2, RelativeMap, C, psx, nsrow, Lx);
      }

      dnext = Next[d];
      Lpos[d] += ndrow1;
      if (ndrow1 < ndrow2) {
        int ancestor = L->super_of[Ls[pdi1 + ndrow1]];
        Next[d] = Head[ancestor];
        Head[ancestor] = d;
      }
    }

    factor_block(nsrow, nscol, Lx + psx);
    Lpos[s] = nscol;
    if (nscol < nsrow) {
      int parent = L->super_of[Ls[psi + nscol]];
      Next[s] = Head[parent];
      Head[parent] = s;
    }
  }
  free(C);
  free(Map);
  free(RelativeMap);
  free(Head);
  free(Next);
  free(Lpos);
}
