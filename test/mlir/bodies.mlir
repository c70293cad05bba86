// Bodies that are unlike SpMV give the same results in padded and permuted layouts.
// RUN: compass-opt %s --run 2>&1 | FileCheck %s --check-prefixes=CHECK,SERIAL
// RUN: compass-opt %s -t 'format=bcsr:2x2 reorder=rcm narrow=bf16' --run | FileCheck %s
// RUN: compass-opt %s -t 'format=sell:2 triangle' --run | FileCheck %s

// 1 2 . .
// 2 . 3 .
// . 3 4 5
// 6 . . .
memref.global constant @ptr : memref<5xi32> = dense<[0, 2, 4, 7, 8]>
memref.global constant @idx : memref<8xi32> = dense<[0, 1, 0, 2, 1, 2, 3, 0]>
memref.global constant @val : memref<8xf32> = dense<[1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 5.0, 6.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 4 : index
  %ptr = memref.get_global @ptr : memref<5xi32>
  %idx = memref.get_global @idx : memref<8xi32>
  %val = memref.get_global @val : memref<8xf32>
  %A = compass.assemble %n, %n, %ptr, %idx, %val
      : memref<5xi32>, memref<8xi32>, memref<8xf32> to !compass.matrix<f32>

  // Coordinates are the caller's, also as values: each row's last column.
  %last = memref.alloca() : memref<4xi32>
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f32> reset(%last : memref<4xi32>) {
    %column = arith.index_cast %j : index to i32
    compass.accumulate max %column into %last[%i] : memref<4xi32>
  }

  // A division would trap on padding. The total belongs to no row.
  // SERIAL: bodies.mlir:[[@LINE+2]]:3: runs on one thread: an update goes by neither
  %total = memref.alloca() : memref<i32>
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f32> reset(%total : memref<i32>) {
    %sixty = arith.constant 60 : i32
    %divisor = arith.fptosi %a : f32 to i32
    %quotient = arith.divsi %sixty, %divisor : i32
    compass.accumulate add %quotient into %total[] : memref<i32>
  }

  // A width known only at run time, and a loop with a carried value: products of a^(k + 1).
  %width = arith.addi %c1, %c1 : index
  %powers = memref.alloca(%width) : memref<4x?xf32>
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f32> reset(%powers : memref<4x?xf32>) {
    scf.for %k = %c0 to %width step %c1 iter_args(%power = %a) -> f32 {
      compass.accumulate mul %power into %powers[%i, %k] : memref<4x?xf32>
      %next = arith.mulf %power, %a : f32
      scf.yield %next : f32
    }
  }
  compass.release %A : !compass.matrix<f32>

  // CHECK: ( 1, 2, 3, 0 )
  %columns = vector.load %last[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %columns : vector<4xi32>
  // CHECK-NEXT: 197
  %sum = memref.load %total[] : memref<i32>
  vector.print %sum : i32
  // CHECK-NEXT: ( 2, 4, 6, 36, 60, 3600, 6, 36 )
  %flat = vector.load %powers[%c0, %c0] : memref<4x?xf32>, vector<8xf32>
  vector.print %flat : vector<8xf32>
  return
}
