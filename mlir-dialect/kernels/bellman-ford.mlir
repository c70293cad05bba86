// Shortest paths from vertex 0, as a whole program: compass-opt bellman-ford.mlir --run
// The semiring is whatever the body computes. Here it is min-plus.
memref.global constant @ptr : memref<7xi32> = dense<[0, 2, 4, 5, 6, 6, 7]>
memref.global constant @idx : memref<7xi32> = dense<[1, 2, 3, 4, 1, 4, 0]>
memref.global constant @length : memref<7xf64> = dense<[4.0, 5.0, 0.0, 7.0, -3.0, 1.5, 1.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %n = arith.constant 6 : index
  %ptr = memref.get_global @ptr : memref<7xi32>
  %idx = memref.get_global @idx : memref<7xi32>
  %length = memref.get_global @length : memref<7xf64>
  %graph = compass.assemble %n, %n, %ptr, %idx, %length
      : memref<7xi32>, memref<7xi32>, memref<7xf64> to !compass.matrix<f64>

  %zero = arith.constant 0.0 : f64
  %infinity = arith.constant 0x7FF0000000000000 : f64
  %old = memref.alloca() : memref<6xf64>
  %distance = memref.alloca() : memref<6xf64>
  linalg.fill ins(%infinity : f64) outs(%distance : memref<6xf64>)
  memref.store %zero, %distance[%c0] : memref<6xf64>

  affine.for %round = 1 to 6 {
    memref.copy %distance, %old : memref<6xf64> to memref<6xf64>
    compass.for_each (%from, %to, %edge) in %graph : !compass.matrix<f64> {
      %so_far = memref.load %old[%from] : memref<6xf64>
      %through = arith.addf %so_far, %edge : f64
      compass.accumulate min %through into %distance[%to] : memref<6xf64>
    }
  }
  compass.release %graph : !compass.matrix<f64>

  %all = vector.load %distance[%c0] : memref<6xf64>, vector<6xf64>
  vector.print %all : vector<6xf64>
  return
}
