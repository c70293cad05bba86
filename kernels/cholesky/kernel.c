#include "kernel.h"

/* The lower trapezoid of C = B B1', where B is m by k, and B1 is its first n rows. */
static void outer_product(int m, int n, int k, const double *B, int ldb, double *C) {
#pragma omp parallel for schedule(static, 1) if ((long)m * n * k > 20000)
  for (int j = 0; j < n; j++) {
    for (int i = j; i < m; i++)
      C[i + j * m] = 0;
    for (int t = 0; t < k; t++) {
      double factor = B[j + t * ldb];
      for (int i = j; i < m; i++)
        C[i + j * m] += B[i + t * ldb] * factor;
    }
  }
}

/* Factorises the top n by n of an m by n block, and solves for the rows below it. */
static void factor_block(int m, int n, double *B) {
  for (int k = 0; k < n; k++) {
    double pivot = sqrt(B[k + k * m]);
    for (int i = k; i < m; i++)
      B[i + k * m] /= pivot;
#pragma omp parallel for schedule(static) if (m * (n - k) > 20000)
    for (int j = k + 1; j < n; j++) {
      double factor = B[j + k * m];
      for (int i = j; i < m; i++)
        B[i + j * m] -= B[i + k * m] * factor;
    }
  }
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

#pragma omp parallel for if (nsrow * nscol > 20000)
    for (int p = psx; p < psx + nsrow * nscol; p++)
      Lx[p] = 0;

#pragma omp parallel for if (nsrow > 8000)
    for (int k = 0; k < nsrow; k++)
      Map[Ls[psi + k]] = k;

#pragma omp parallel for if (Ap[k2] - Ap[k1] > 4000)
    for (int k = k1; k < k2; k++)
      for (int p = Ap[k]; p < Ap[k + 1]; p++)
        if (Ai[p] >= k)
          Lx[psx + Map[Ai[p]] + (k - k1) * nsrow] = Ax[p];

    for (int d = Head[s], dnext; d != -1; d = dnext) {
      int ndcol = L->super[d + 1] - L->super[d], ndrow = L->pi[d + 1] - L->pi[d];
      int pdi1 = L->pi[d] + Lpos[d], ndrow2 = ndrow - Lpos[d], ndrow1 = 0;
      while (ndrow1 < ndrow2 && Ls[pdi1 + ndrow1] < k2)
        ndrow1++;
      outer_product(ndrow2, ndrow1, ndcol, Lx + L->px[d] + Lpos[d], ndrow, C);

#pragma omp parallel for if (ndrow2 > 8000)
      for (int i = 0; i < ndrow2; i++)
        RelativeMap[i] = Map[Ls[pdi1 + i]];

#pragma omp parallel for schedule(static, 1) if (ndrow1 * ndrow2 > 4000)
      for (int j = 0; j < ndrow1; j++) {
        int px = psx + RelativeMap[j] * nsrow;
        for (int i = j; i < ndrow2; i++)
          Lx[px + RelativeMap[i]] -= C[i + ndrow2 * j];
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
