// Dialect text as version 0.1 wrote it. Users keep such files: add to this one, but never change
// what is here. It must print as it is written, with compass-opt and with stock mlir-opt.
// RUN: grep -v '^//' %s > %t.mlir
// RUN: compass-opt %s | diff -B - %t.mlir
// RUN: %stock %s | diff -B - %t.mlir
// RUN: %stock %s --mlir-print-op-generic | compass-opt | diff -B - %t.mlir
#sparse = #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : dense, d1 : compressed), posWidth = 32, crdWidth = 32 }>
module {
  func.func private @formats(!compass.matrix<f32>, !compass.matrix<f64, format = csr>, !compass.matrix<f64, format = csr<8>>, !compass.matrix<f64, format = coo>, !compass.matrix<f64, format = dense>, !compass.matrix<f64, format = dense<2, 3>>, !compass.matrix<f64, format = skewed<4>>, !compass.matrix<f64, format = bcsr<3, 3>>, !compass.matrix<f64, format = csb<4096, 512>>, !compass.matrix<f64, format = sell<8>>, !compass.matrix<f64, format = sell_sorted<8>>, !compass.matrix<f64, format = dia<16>, rest = csr>)
  func.func private @storage(!compass.matrix<f64, format = csr, storage = transposed>, !compass.matrix<f64, format = csr, storage = both>, !compass.matrix<f64, format = csr, storage = triangle, domains = 8>)
  func.func private @stages(!compass.matrix<f32, format = skewed>)
  func.func private @orders(!compass.matrix<f64, format = csr, order = rcm, workspace = 16>, !compass.matrix<f64, format = csr, order = degree>, !compass.matrix<f64, format = coo, order = morton>)
  func.func private @widths(!compass.matrix<f64, format = csr, index = i16, values = f32>, !compass.matrix<f64, format = csr, index = rel16, values = bf16, rounded = true>)
  func.func @operations(%arg0: index, %arg1: memref<?xi32>, %arg2: memref<?xf64>, %arg3: memref<?x4xi32>, %arg4: memref<f64>, %arg5: i32) {
    %0 = compass.assemble %arg0, %arg0, %arg1, %arg1, %arg2 : memref<?xi32>, memref<?xi32>, memref<?xf64> to !compass.matrix<f64>
    %1 = compass.convert %0 : !compass.matrix<f64> to !compass.matrix<f64, format = coo, positions = true>
    compass.for_each (%arg6, %arg7, %arg8) in %0 : !compass.matrix<f64> {
      compass.accumulate mul %arg8 into %arg4[] : memref<f64>
      compass.accumulate max %arg5 into %arg3[%arg6, %arg0] : memref<?x4xi32>
    }
    compass.for_each (%arg6, %arg7, %arg8, %arg9) in %1 : !compass.matrix<f64, format = coo, positions = true> reset(%arg2, %arg4 : memref<?xf64>, memref<f64>) {
      compass.accumulate add %arg8 into %arg2[%arg9] : memref<?xf64>
      compass.accumulate min %arg8 into %arg4[] : memref<f64>
    }
    compass.release %1 : !compass.matrix<f64, format = coo, positions = true>
    return
  }
  func.func @tensors(%arg0: tensor<3x4xf64, #sparse>) -> tensor<3x4xf64, #sparse> {
    %0 = compass.from_tensor %arg0 : tensor<3x4xf64, #sparse> to !compass.matrix<f64>
    %1 = compass.to_tensor %0 : !compass.matrix<f64> to tensor<3x4xf64, #sparse>
    return %1 : tensor<3x4xf64, #sparse>
  }
}
