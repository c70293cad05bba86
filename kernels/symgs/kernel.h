#ifndef SYMGS_KERNEL_H
#define SYMGS_KERNEL_H

#include "../common/levels.h"
#include "../common/matrix.h"

/* A forward and a backward Gauss-Seidel sweep for A x = b. */
void symgs(const Matrix *A, const double *diagonal, const double *b, double *x);

/* The same, for the OpenMP twin. The pattern must be symmetric. */
void symgs_by_levels(const Levels *levels, const Matrix *A, const double *diagonal, const double *b,
                     double *x);

#endif
