// SpMV for upstream MLIR's sparsifier. It assembles only tensors of static shape, so the benchmark
// fills in the dimensions for each matrix.
#csr = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>

func.func @sparsified(%ptr: tensor<?xi32>, %idx: tensor<?xi32>, %val: tensor<?xf64>,
                      %x: tensor<?xf64>, %out: memref<?xf64>) attributes {llvm.emit_c_interface} {
  %A = sparse_tensor.assemble (%ptr, %idx), %val
      : (tensor<?xi32>, tensor<?xi32>), tensor<?xf64> to tensor<ROWSxCOLSxf64, #csr>
  %zero = arith.constant 0.0 : f64
  linalg.fill ins(%zero : f64) outs(%out : memref<?xf64>)
  %y = bufferization.to_tensor %out restrict writable : memref<?xf64> to tensor<?xf64>
  %sum = linalg.matvec ins(%A, %x : tensor<ROWSxCOLSxf64, #csr>, tensor<?xf64>)
                       outs(%y : tensor<?xf64>) -> tensor<?xf64>
  bufferization.materialize_in_destination %sum in writable %out
      : (tensor<?xf64>, memref<?xf64>) -> ()
  return
}
