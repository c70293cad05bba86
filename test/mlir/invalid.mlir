// RUN: %stock %s --split-input-file --verify-diagnostics -o /dev/null

// expected-error @below {{holds f32 or f64}}
func.func private @f(!compass.matrix<i32>)

// -----

// expected-error @below {{without a format has no other}}
func.func private @f(!compass.matrix<f64, index = i16>)

// -----

// expected-error @below {{goes with 1 to 4096 domains}}
func.func private @f(!compass.matrix<f64, format = csr, storage = triangle>)

// -----

// expected-error @below {{Morton order needs}}
func.func private @f(!compass.matrix<f64, format = csr, order = morton>)

// -----

// expected-error @below {{a workspace needs}}
func.func private @f(!compass.matrix<f64, format = csr, workspace = 8>)

// -----

// expected-error @below {{must be narrower}}
func.func private @f(!compass.matrix<f32, format = csr, values = f32>)

// -----

// expected-error @below {{rounded needs narrower}}
func.func private @f(!compass.matrix<f64, format = csr, rounded = true>)

// -----

// expected-error @below {{bcsr takes 2 size(s), not 1}}
// expected-error @below {{failed to parse}}
func.func private @f(!compass.matrix<f64, format = bcsr<3>>)

// -----

// expected-error @below {{sizes of dia go from 1 to 64}}
// expected-error @below {{failed to parse}}
func.func private @f(!compass.matrix<f64, format = dia<65>>)

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> {
    // expected-error @below {{is not allowed in compass.for_each}}
    memref.store %a, %y[%i] : memref<?xf64>
  }
  return
}

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> {
    compass.accumulate add %a into %y[%i] : memref<?xf64>
    // expected-error @below {{reads a memref that the body accumulates into}}
    %old = memref.load %y[%j] : memref<?xf64>
  }
  return
}

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> {
    compass.accumulate add %a into %y[%i] : memref<?xf64>
    // expected-error @below {{uses a second combiner}}
    compass.accumulate min %a into %y[%i] : memref<?xf64>
  }
  return
}

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> {
    // expected-error @below {{one index for each dimension}}
    compass.accumulate add %a into %y[%i, %j] : memref<?xf64>
  }
  return
}

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> {
    %view = memref.cast %y : memref<?xf64> to memref<9xf64>
    // expected-error @below {{needs a memref from outside}}
    compass.accumulate add %a into %view[%i] : memref<9xf64>
  }
  return
}

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  // expected-error @below {{resets a memref that it does not accumulate into}}
  compass.for_each (%i, %j, %a) in %A : !compass.matrix<f64> reset(%y : memref<?xf64>) {}
  return
}

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  // expected-error @below {{body takes (row, column, value)}}
  compass.for_each (%i, %j) in %A : !compass.matrix<f64> {}
  return
}

// -----

func.func @f(%A: !compass.matrix<f64, format = coo>, %y: memref<?xf64>) {
  // expected-error @below {{add positions = true}}
  compass.for_each (%i, %j, %a, %p) in %A : !compass.matrix<f64, format = coo> {}
  return
}

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  // expected-error @below {{cannot change the element type}}
  %B = compass.convert %A : !compass.matrix<f64> to !compass.matrix<f32, format = coo>
  return
}

// -----

func.func @f(%A: !compass.matrix<f64>, %y: memref<?xf64>) {
  // expected-error @below {{needs a CSR tensor}}
  %T = compass.to_tensor %A : !compass.matrix<f64> to tensor<3x3xf64>
  return
}

// -----

func.func @f(%a: f64, %y: memref<f64>) {
  // expected-error @below {{must be inside compass.for_each}}
  compass.accumulate add %a into %y[] : memref<f64>
  return
}
