// RUN: %same -O2 %s | %verdicts %s
// FLAGS: -isystem /usr/include/eigen3
// Eigen's sparse iterators and dense vectors, with its assertions on.
#include "Inputs/data.h"
#include <Eigen/SparseCore>

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Eigen::VectorXd;

KERNEL void product(const Sparse &a, const VectorXd &x, VectorXd &y) {
  // EXPECT: Guarded
  for (Eigen::Index r = 0; r < a.outerSize(); ++r) {
    double sum = 0;
    for (Sparse::InnerIterator it(a, r); it; ++it)
      sum += it.value() * x[it.col()];
    y[r] = sum;
  }
}

KERNEL void scale_rows(Sparse &a, const double *d) {
  // EXPECT: Guarded
  for (Eigen::Index r = 0; r < a.outerSize(); ++r)
    for (Sparse::InnerIterator it(a, r); it; ++it)
      it.valueRef() *= d[r];
}

KERNEL void diagonal(const Sparse &a, VectorXd &d) {
  // EXPECT: Guarded
  for (Eigen::Index r = 0; r < a.outerSize(); ++r)
    for (Sparse::InnerIterator it(a, r); it; ++it)
      if (it.col() == r) {
        d.coeffRef(r) = it.value();
        break;
      }
}

KERNEL void transposed_product(const Sparse &a, const VectorXd &x, VectorXd &y) {
  // EXPECT: Scheduled
  for (Eigen::Index r = 0; r < a.outerSize(); ++r)
    for (Sparse::InnerIterator it(a, r); it; ++it)
      y.coeffRef(it.col()) += it.value() * x.coeff(r);
}

KERNEL void forward_solve(const Sparse &a, VectorXd &x) {
  // EXPECT: Scheduled
  for (Eigen::Index r = 0; r < a.outerSize(); ++r) {
    double sum = x.coeff(r);
    for (Sparse::InnerIterator it(a, r); it && it.col() < r; ++it)
      sum -= it.value() * x.coeff(it.col());
    x.coeffRef(r) = sum;
  }
}

SETUP int main() {
  make_inputs();
  Sparse a(N, N);
  a.resizeNonZeros(ptr[N]);
  memcpy(a.outerIndexPtr(), ptr, sizeof ptr);
  memcpy(a.innerIndexPtr(), col, ptr[N] * sizeof *col);
  memcpy(a.valuePtr(), val, ptr[N] * sizeof *val);
  VectorXd in(N), out(N);
  memcpy(in.data(), x, N * sizeof *x);
  RUN(scale_rows(a, b), product(a, in, out), show("out", out));
  RUN(diagonal(a, out), show("out", out));
  RUN(transposed_product(a, in, out), show("out", out));
  RUN(forward_solve(a, out), show("out", out));
}
