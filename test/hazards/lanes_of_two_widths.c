// RUN: %same -g -O2 %s | FileCheck %s --implicit-check-not='internal error'
// RUN: %same -g -O3 -march=native %s | FileCheck %s --implicit-check-not='internal error'
// The sums of doubles set the number of lanes for the whole nest. The floats beside them then have
// fewer rows to transpose than a broad tile holds.
#include "Inputs/hazard.h"

enum { BLOCKS = 24, ROWS = 37, COLUMNS = 40 };
static double a[BLOCKS][ROWS][COLUMNS], x[COLUMNS], y[BLOCKS][ROWS];
static float b[BLOCKS][ROWS][COLUMNS], u[COLUMNS], v[BLOCKS][ROWS];

KERNEL void products(int blocks, int rows, int columns) {
  // CHECK: :[[@LINE+1]]: parallel={{.*}}lanes
  for (int k = 0; k < blocks; k++) {
    for (int i = 0; i < rows; i++) {
      double sum = 0;
      for (int j = 0; j < columns; j++)
        sum += a[k][i][j] * x[j];
      y[k][i] = sum;
    }
    for (int i = 0; i < rows; i++) {
      float sum = 0;
      for (int j = 0; j < columns; j++)
        sum += b[k][i][j] * u[j];
      v[k][i] = sum;
    }
  }
}

SETUP int main(void) {
  random_reals(x, COLUMNS);
  for (int j = 0; j < COLUMNS; j++)
    u[j] = x[j];
  for (int k = 0; k < BLOCKS; k++)
    for (int i = 0; i < ROWS; i++) {
      random_reals(a[k][i], COLUMNS);
      for (int j = 0; j < COLUMNS; j++)
        b[k][i][j] = a[k][i][j];
    }
  for (int columns = 1; columns <= COLUMNS; columns++) {
    products(BLOCKS, ROWS - columns % 20, columns);
    SHOW(y);
    SHOW(v);
  }
  return 0;
}
