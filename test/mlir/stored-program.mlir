// A program as compass-opt 0.1.0 wrote it, after `format=sell:2 own reorder=rcm`. Users keep such
// files, so this one never changes: it must open whole, and still compute the same distances.
// RUN: grep -v '^//' %s > %t.mlir && compass-opt %s | diff -B - %t.mlir
// RUN: compass-opt %s --run | FileCheck %s
// CHECK: ( 0, 2, 5, 2, 3.5, inf )
module {
  memref.global constant @ptr : memref<7xi32> = dense<[0, 2, 4, 5, 6, 6, 7]>
  memref.global constant @idx : memref<7xi32> = dense<[1, 2, 3, 4, 1, 4, 0]>
  memref.global constant @length : memref<7xf64> = dense<[4.000000e+00, 5.000000e+00, 0.000000e+00, 7.000000e+00, -3.000000e+00, 1.500000e+00, 1.000000e+00]>
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c6 = arith.constant 6 : index
    %0 = memref.get_global @ptr : memref<7xi32>
    %1 = memref.get_global @idx : memref<7xi32>
    %2 = memref.get_global @length : memref<7xf64>
    %3 = compass.assemble %c6, %c6, %0, %1, %2 : memref<7xi32>, memref<7xi32>, memref<7xf64> to !compass.matrix<f64>
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0x7FF0000000000000 : f64
    %alloca = memref.alloca() : memref<6xf64>
    %alloca_1 = memref.alloca() : memref<6xf64>
    linalg.fill ins(%cst_0 : f64) outs(%alloca_1 : memref<6xf64>)
    memref.store %cst, %alloca_1[%c0] : memref<6xf64>
    %4 = compass.convert %3 : !compass.matrix<f64> to !compass.matrix<f64, format = sell<2>, storage = transposed, order = rcm, workspace = 16>
    affine.for %arg0 = 1 to 6 {
      memref.copy %alloca_1, %alloca : memref<6xf64> to memref<6xf64>
      compass.for_each (%arg1, %arg2, %arg3) in %4 : !compass.matrix<f64, format = sell<2>, storage = transposed, order = rcm, workspace = 16> {
        %6 = memref.load %alloca[%arg1] : memref<6xf64>
        %7 = arith.addf %6, %arg3 : f64
        compass.accumulate min %7 into %alloca_1[%arg2] : memref<6xf64>
      }
    }
    compass.release %4 : !compass.matrix<f64, format = sell<2>, storage = transposed, order = rcm, workspace = 16>
    compass.release %3 : !compass.matrix<f64>
    %5 = vector.load %alloca_1[%c0] : memref<6xf64>, vector<6xf64>
    vector.print %5 : vector<6xf64>
    return
  }
}
