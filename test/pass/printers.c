// RUN: %ir %s > %t.ll
// RUN: %opt -passes='print<compass-facts>' -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FACTS
// RUN: %opt -passes='print<compass-plan>' -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PLAN

// FACTS-LABEL: facts of identity:
// FACTS: `p` has a closed form, in the range from 0 to below the trip count (line [[@LINE+4]])
// FACTS: `p` is strictly monotone (line [[@LINE+3]])
void identity(int n, int *p) {
  for (int i = 0; i < n; i++)
    p[i] = i;
}

// FACTS-LABEL: facts of reversed:
// FACTS: `p` is strictly monotone downwards
void reversed(int n, int *p) {
  for (int i = 0; i < n; i++)
    p[i] = n - i;
}

// Nothing is known of the order of what is copied.
// FACTS-LABEL: facts of copied:
// FACTS-NOT: monotone
void copied(int n, int *restrict p, const int *restrict q) {
  for (int i = 0; i < n; i++)
    p[i] = q[i] + 1;
}

// A plan lists the facts that it uses, and then what is left to check.
// FACTS-LABEL: facts of gather_then_update:
// PLAN-LABEL: plans of gather_then_update:
void gather_then_update(int n, int *restrict list, const int *wanted, const double *x, double *y) {
  int count = 0;
  // PLAN-NEXT: loop 0 at line [[@LINE+1]]: Scheduled: `count` is a prefix sum
  for (int i = 0; i < n; i++)
    if (wanted[i])
      list[count++] = i;
  // PLAN: loop 1 at line [[@LINE+3]]: Guarded:
  // PLAN-NEXT: fact: `list` is {{.*}} (line [[@LINE-2]])
  // PLAN: check: `y` does not overlap `x`
  for (int i = 0; i < count; i++)
    y[list[i]] += x[i];
}

// PLAN-LABEL: plans of products:
// PLAN: rewrite: ordered sums run side by side in SIMD lanes
void products(long n, long depth, const double *a, const double *v, double *restrict y) {
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long k = 0; k < depth; k++)
      sum += a[i * depth + k] * v[k];
    y[i] = sum;
  }
}
