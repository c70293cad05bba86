// The program that `compass doctor` builds: a sparse matrix times a vector.
#include <stdio.h>

enum { ROWS = 20000, WIDTH = 5 };
int ptr[ROWS + 1], col[ROWS * WIDTH];
double val[ROWS * WIDTH], x[ROWS], y[ROWS];

__attribute__((noinline)) void multiply(int n, const int *ptr, const int *col, const double *val,
                                        const double *x, double *y) {
  for (int r = 0; r < n; r++) {
    double sum = 0;
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      sum += val[k] * x[col[k]];
    y[r] = sum;
  }
}

int main(void) {
  for (int r = 0; r < ROWS; r++) {
    x[r] = 1.0 / (r + 1);
    ptr[r + 1] = ptr[r] + 1 + r % WIDTH;
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      col[k] = k * 7 % ROWS;
      val[k] = k % 13;
    }
  }
  multiply(ROWS, ptr, col, val, x, y);
  double total = 0;
  for (int r = 0; r < ROWS; r++)
    total += y[r] * r;
  printf("%a\n", total);
}
