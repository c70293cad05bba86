// out[p] = A[i, j] * dot(U[i], V[j]), for the entry at each position p, with rows of 16
func.func @sddmm(%A: !compass.matrix<f64>, %U: memref<?x16xf64>, %V: memref<?x16xf64>,
                 %out: memref<?xf64>) {
  compass.for_each (%i, %j, %a, %p) in %A : !compass.matrix<f64> reset(%out : memref<?xf64>) {
    affine.for %k = 0 to 16 {
      %u = memref.load %U[%i, %k] : memref<?x16xf64>
      %v = memref.load %V[%j, %k] : memref<?x16xf64>
      %uv = arith.mulf %u, %v : f64
      %term = arith.mulf %a, %uv : f64
      compass.accumulate add %term into %out[%p] : memref<?xf64>
    }
  }
  return
}
