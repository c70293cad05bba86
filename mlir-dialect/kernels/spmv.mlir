// y = A x
func.func @spmv(%A: !compass.matrix<f64>, %x: memref<?xf64>, %y: memref<?xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> reset(%y : memref<?xf64>) {
    %xj = memref.load %x[%j] : memref<?xf64>
    %product = arith.mulf %a, %xj : f64
    compass.accumulate add %product into %y[%i] : memref<?xf64>
  }
  return
}
