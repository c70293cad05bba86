#ifndef TRISOLVE_KERNEL_H
#define TRISOLVE_KERNEL_H

#include "../common/levels.h"

/* Solves L x = b. Each row's diagonal is its last entry. */
void solve(int n, const int *ptr, const int *col, const double *val, const double *b, double *x);

/* The same, for the OpenMP twin. */
void solve_by_levels(const Levels *levels, const int *ptr, const int *col, const double *val,
                     const double *b, double *x);

#endif
