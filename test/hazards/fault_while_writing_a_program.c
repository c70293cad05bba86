// RUN: compass-cc -O2 -S -emit-llvm -Rpass=compass -Rpass-missed=compass %s -o %t.ll 2> %t.txt
// RUN: FileCheck %s < %t.txt
// RUN: opt -passes=verify -S %t.ll | FileCheck %s --check-prefix=IR
// RUN: not grep "scatter.compass.*check" %t.ll
// This declaration takes the name of a function of the runtime, with no result. So the plugin
// panics halfway through a guard that uses that result. Only that loop may suffer.
void compass_distinct(void);
void clash(void) { compass_distinct(); }

// IR-LABEL: define {{.*}} @scatter(
// IR-NOT: compass_dispatch
void scatter(int n, const int *to, const double *x, double *y) {
  // CHECK: :[[@LINE+1]]:3: remark: Serial: an internal error in compass
  for (int i = 0; i < n; i++)
    y[to[i]] += x[i];
}

// IR-LABEL: define {{.*}} @gather(
// IR: call {{.*}} @compass_dispatch
void gather(int n, const int *from, const double *x, double *y) {
  // CHECK: :[[@LINE+1]]:3: remark: Guarded
  for (int i = 0; i < n; i++)
    y[i] = x[from[i]];
}
