// Y = S X, for 16 vectors, where A is one triangle of the symmetric matrix S
func.func @spmm_symmetric(%A: !compass.matrix<f64>, %X: memref<?x16xf64>, %Y: memref<?x16xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> reset(%Y : memref<?x16xf64>) {
    %off_diagonal = arith.cmpi ne, %i, %j : index
    affine.for %k = 0 to 16 {
      %xj = memref.load %X[%j, %k] : memref<?x16xf64>
      %product = arith.mulf %a, %xj : f64
      compass.accumulate add %product into %Y[%i, %k] : memref<?x16xf64>
      scf.if %off_diagonal {
        %xi = memref.load %X[%i, %k] : memref<?x16xf64>
        %mirrored = arith.mulf %a, %xi : f64
        compass.accumulate add %mirrored into %Y[%j, %k] : memref<?x16xf64>
      }
    }
  }
  return
}
