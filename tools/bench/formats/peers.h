// What tuned kernels are compared with. The matrix must outlive each of them.
#pragma once

#include "matrices.h"

#include <Eigen/Sparse>
#include <cstring>
#include <memory>
#ifdef WITH_MKL
#include <mkl_spblas.h>
#endif

using Kernel = std::function<void(const double *x, double *y)>;
using Aligned = Eigen::VectorXd;

inline Kernel openmp_loop(const Csr &a) {
  return [&](const double *__restrict x, double *__restrict y) {
    const int *ptr = a.ptr.data(), *idx = a.idx.data();
    const double *val = a.val.data();
#pragma omp parallel for schedule(static)
    for (int i = 0; i < a.rows; i++) {
      double sum = 0;
      for (int p = ptr[i]; p < ptr[i + 1]; p++)
        sum += val[p] * x[idx[p]];
      y[i] = sum;
    }
  };
}

// The bandwidth limit of any CSR kernel: it only reads idx and val.
inline Kernel read_arrays(const Csr &a) {
  return [&](const double *, double *y) {
    const int *idx = a.idx.data();
    const double *val = a.val.data();
    uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(^ : sum)
    for (size_t p = 0; p < a.idx.size(); p++)
      sum ^= __builtin_bit_cast(uint64_t, val[p]) ^ idx[p];
    y[0] = sum;
  };
}

inline Kernel eigen(const Csr &a) {
  return [&](const double *x, double *y) {
    Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>> matrix(
        a.rows, a.cols, a.idx.size(), a.ptr.data(), a.idx.data(), a.val.data());
    Eigen::Map<Eigen::VectorXd>(y, a.rows).noalias() =
        matrix * Eigen::Map<const Eigen::VectorXd>(x, a.cols);
  };
}

struct Memref {
  const void *allocated, *aligned;
  int64_t offset, size, stride;
  Memref(const void *data, int64_t size)
      : allocated(data), aligned(data), offset(0), size(size), stride(1) {}
};

// `function` is the one in sparsifier.mlir.
inline Kernel sparsifier(const Csr &a, void *function) {
  auto sparsified = (void (*)(Memref *, Memref *, Memref *, Memref *, Memref *))function;
  return [&a, sparsified](const double *x, double *y) {
    Memref ptr(a.ptr.data(), a.rows + 1), idx(a.idx.data(), a.idx.size()),
        val(a.val.data(), a.val.size()), in(x, a.cols), out(y, a.rows);
    sparsified(&ptr, &idx, &val, &in, &out);
  };
}

#ifdef WITH_MKL
inline Kernel mkl(Csr &a) {
  sparse_matrix_t handle;
  matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL};
  if (mkl_sparse_d_create_csr(&handle, SPARSE_INDEX_BASE_ZERO, a.rows, a.cols, a.ptr.data(),
                              a.ptr.data() + 1, a.idx.data(), a.val.data()) ||
      mkl_sparse_set_mv_hint(handle, SPARSE_OPERATION_NON_TRANSPOSE, general, 100000) ||
      mkl_sparse_optimize(handle))
    abort();
  return [=](const double *x, double *y) {
    mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, handle, general, x, 0, y);
  };
}
#endif

// The hand-written OpenMP twin of kernels/symspmm. It adds to y, and applies
// the diagonal twice, so that is halved here.
extern "C" void symmetric_spmm(int, int, const int *, const int *, const double *, const double *,
                               double *);

inline Kernel symmetric_twin(const Csr &a, int vectors) {
  auto halved = std::make_shared<std::vector<double>>(a.val);
  for (int i = 0; i < a.rows; i++)
    (*halved)[a.ptr[i + 1] - 1] /= 2;
  return [&a, halved, vectors](const double *x, double *y) {
    symmetric_spmm(a.rows, vectors, a.ptr.data(), a.idx.data(), halved->data(), x, y);
  };
}
