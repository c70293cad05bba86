#ifndef SPGEMM_KERNEL_H
#define SPGEMM_KERNEL_H

#include "../common/matrix.h"

/* Fills the row pointers of A B. */
void count_product(const Matrix *A, const Matrix *B, int *ptr);
/* Fills the columns and values of C = A B, whose row pointers are known. Rows are not sorted. */
void fill_product(const Matrix *A, const Matrix *B, Matrix *C);

#endif
