#ifndef CG_KERNEL_H
#define CG_KERNEL_H

#include "../common/matrix.h"

/* y = A x */
void spmv(const Matrix *A, const double *x, double *y);
double dot(int n, const double *x, const double *y);
/* y += alpha x */
void axpy(int n, double alpha, const double *x, double *y);
/* y = x + beta y */
void xpby(int n, const double *x, double beta, double *y);
/* z = r / diagonal */
void precondition(int n, const double *diagonal, const double *r, double *z);

#endif
