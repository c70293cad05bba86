// A serial loop's remark names what is in the way.
// RUN: compass-cc -O2 -g -Rpass=compass -Rpass-missed=compass -fno-caret-diagnostics -c %s \
// RUN:   -o %t.o 2>&1 | FileCheck %s
void report(double);

void obstacles(int n, double *restrict y, volatile int *port, _Atomic int *count, int *next) {
  // CHECK: :[[@LINE+1]]:3: remark: Serial: a call may have effects {{.*}}calls `report`
  for (int i = 0; i < n; i++)
    report(y[i]);
  // CHECK: :[[@LINE+1]]:3: remark: Serial: a volatile access must stay in order
  for (int i = 0; i < n; i++)
    y[i] = *port;
  // CHECK: :[[@LINE+1]]:3: remark: Serial: an atomic access must stay in order
  for (int i = 0; i < n; i++)
    y[i] = ++*count;
  // CHECK: :[[@LINE+1]]:3: remark: Serial: the number of iterations is not known
  for (int i = 0; i >= 0; i = next[i])
    y[i]++;
  // CHECK: :[[@LINE+1]]:3: remark: Serial: each iteration needs a value from the one before it
  for (int i = 0, h = 1; i < n; i++)
    y[i] = h = (h ^ next[i]) % 77;
  // CHECK: :[[@LINE+1]]:3: remark: Serial: each iteration touches memory that a nearby iteration
  for (int i = 3; i < n; i++)
    y[i] += y[i - 3];
  double sum = 0;
  // CHECK: :[[@LINE+1]]:3: remark: Serial: a floating-point sum must keep its order
  for (int i = 0; i < n; i++)
    sum += y[i];
  report(sum);
}
