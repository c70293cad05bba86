// A step of Bellman-Ford, where A[i, j] is the length of an edge from i to j:
// y[j] = the least x[i] + A[i, j]
func.func @min_plus(%A: !compass.matrix<f64>, %x: memref<?xf64>, %y: memref<?xf64>) {
  compass.for_each (%i, %j, %length) in %A : !compass.matrix<f64> reset(%y : memref<?xf64>) {
    %distance = memref.load %x[%i] : memref<?xf64>
    %through = arith.addf %distance, %length : f64
    compass.accumulate min %through into %y[%j] : memref<?xf64>
  }
  return
}
