// From upstream's CSR and back: compass and the sparsifier multiply the same matrix.
// RUN: compass-opt %s -t format=dia:2 --run | FileCheck %s
// CHECK-COUNT-2: ( 201, 0, 4030 )

#csr = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>

func.func @main() {
  %dense = arith.constant dense<[[1.0, 0.0, 2.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 3.0, 0.0, 4.0]]> : tensor<3x4xf64>
  %vector = arith.constant dense<[1.0, 10.0, 100.0, 1000.0]> : tensor<4xf64>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %sparse = sparse_tensor.convert %dense : tensor<3x4xf64> to tensor<3x4xf64, #csr>

  %A = compass.from_tensor %sparse : tensor<3x4xf64, #csr> to !compass.matrix<f64>
  %x = bufferization.to_buffer %vector read_only : tensor<4xf64> to memref<4xf64>
  %y = memref.alloca() : memref<3xf64>
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> reset(%y : memref<3xf64>) {
    %xj = memref.load %x[%j] : memref<4xf64>
    %product = arith.mulf %a, %xj : f64
    compass.accumulate add %product into %y[%i] : memref<3xf64>
  }
  %ours = vector.load %y[%c0] : memref<3xf64>, vector<3xf64>
  vector.print %ours : vector<3xf64>

  %back = compass.to_tensor %A : !compass.matrix<f64> to tensor<3x4xf64, #csr>
  %zeros = arith.constant dense<0.0> : tensor<3xf64>
  %result = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%back, %vector : tensor<3x4xf64, #csr>, tensor<4xf64>) outs(%zeros : tensor<3xf64>) {
  ^bb0(%a: f64, %xj: f64, %sum: f64):
    %product = arith.mulf %a, %xj : f64
    %next = arith.addf %sum, %product : f64
    linalg.yield %next : f64
  } -> tensor<3xf64>
  %theirs = vector.transfer_read %result[%c0], %zero {in_bounds = [true]} : tensor<3xf64>, vector<3xf64>
  vector.print %theirs : vector<3xf64>
  compass.release %A : !compass.matrix<f64>
  return
}
