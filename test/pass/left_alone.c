// Where compass changes nothing, and what it says then.
// DEFINE: %{cc} = clang -fpass-plugin=%plugin -mllvm -compass-threads -S -emit-llvm %s
// DEFINE: %{remarks} = -Rpass=compass -Rpass-missed=compass -fno-caret-diagnostics -o %t.ll 2>&1
// RUN: %{cc} -O0 -o - | diff - <(clang -O0 -S -emit-llvm %s -o -)
// RUN: %{cc} -O2 %{remarks} | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR < %t.ll
//
// RUN: %{cc} -O2 --target=aarch64-linux-gnu %{remarks} | FileCheck %s --check-prefix=TARGET
// RUN: not grep compass_dispatch %t.ll
// RUN: %{cc} -O2 -ffp-exception-behavior=strict %{remarks} | FileCheck %s --check-prefix=STRICT
// RUN: not grep compass_dispatch %t.ll

// IR-LABEL: define {{.*}} @usual(
// IR: call {{.*}} @compass_dispatch
void usual(int n, const int *idx, const double *x, double *y) {
  // TARGET: :[[@LINE+2]]:3: remark: Serial: compass changes code only for x86-64 Linux
  // STRICT: :[[@LINE+1]]:3: remark: Serial: floating-point flags and traps must be exact here
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[idx[i]];
}

// IR-LABEL: define {{.*}} @unoptimised(
// IR-NOT: compass
__attribute__((optnone, noinline)) void unoptimised(int n, const int *idx, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = idx[i];
}

// IR-LABEL: define {{.*}} @vanished(
void vanished(int n, double *y, double *z) {
  // CHECK-DAG: :[[@LINE+1]]:3: remark: Serial: no loop is left
  for (int i = 0; i < n; i++)
    y[i] = 0;
  // CHECK-DAG: :[[@LINE+1]]:3: remark: Serial: no loop is left
  for (int i = 0; i < 3; i++)
    z[i] += i;
}
