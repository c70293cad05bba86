// Y = A X, for 16 vectors
func.func @spmm(%A: !compass.matrix<f64>, %X: memref<?x16xf64>, %Y: memref<?x16xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> reset(%Y : memref<?x16xf64>) {
    affine.for %k = 0 to 16 {
      %x = memref.load %X[%j, %k] : memref<?x16xf64>
      %product = arith.mulf %a, %x : f64
      compass.accumulate add %product into %Y[%i, %k] : memref<?x16xf64>
    }
  }
  return
}
