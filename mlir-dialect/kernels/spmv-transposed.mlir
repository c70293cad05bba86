// y = transpose(A) x
func.func @spmv_transposed(%A: !compass.matrix<f64>, %x: memref<?xf64>, %y: memref<?xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> reset(%y : memref<?xf64>) {
    %xi = memref.load %x[%i] : memref<?xf64>
    %product = arith.mulf %a, %xi : f64
    compass.accumulate add %product into %y[%j] : memref<?xf64>
  }
  return
}
