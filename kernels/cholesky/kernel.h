#ifndef CHOLESKY_KERNEL_H
#define CHOLESKY_KERNEL_H

#include "../common/matrix.h"

/* A supernodal Cholesky factor. Supernode s is columns super[s] to super[s + 1] - 1. Its rows are
   Ls[pi[s]] to Ls[pi[s + 1] - 1], sorted, and its values a column-major block from Lx[px[s]]. */
typedef struct {
  int n, nsuper, max_update;
  int *super, *pi, *px, *Ls;
  int *super_of; /* each column's supernode */
  double *Lx;
} Factor;

/* Fills L->Lx from a symmetric positive definite matrix with both triangles stored. */
void factorise(const Matrix *A, Factor *L);

#endif
