// A real program's loops reach the report with their lines, guards and schedules, beside its
// hand-written OpenMP, and the classes add up.
// RUN: compass-cc -O2 -g -fopenmp %s -o %t
// RUN: env COMPASS_MODE=force OMP_NUM_THREADS=2 COMPASS_PROFILE=%t.json %t
// RUN: compass report --json %t.json | %python %S/Inputs/classes.py
// RUN: compass report --details %t.json > %t.txt
// RUN: FileCheck %s --check-prefix=UPDATE < %t.txt
// RUN: FileCheck %s --check-prefix=SOLVE < %t.txt
// RUN: FileCheck %s --check-prefix=REGION < %t.txt

enum { N = 1 << 16 };
static double a[N];
static int perm[N], start[N + 1];

// UPDATE: loops.c:[[#@LINE+5]]: a guard failed {{.*}}, first at position {{[0-9]+}}:
// UPDATE: loops.c:[[#@LINE+4]]: loop in update
// UPDATE: Phases: guard
// UPDATE-NEXT: Guards: {{[1-9][0-9]*}} passed, {{[1-9][0-9]*}} failed
__attribute__((noinline)) void update(double *a, const int *perm, int n) {
  for (int i = 0; i < n; i++)
    a[perm[i]] = 0.5 * a[perm[i]] + i;
}

// SOLVE: loops.c:[[#@LINE+6]]: loop in solve
// SOLVE: Phases: {{.*}}inspector
// SOLVE: Schedules: {{[1-9]}} built
// SOLVE-NEXT: Largest schedule: work
// SOLVE-NEXT: Scratch memory:
__attribute__((noinline)) void solve(double *x, const int *start, const int *col, int n) {
  for (int i = 0; i < n; i++)
    for (int k = start[i]; k < start[i + 1]; k++)
      x[i] -= 0.5 * x[col[k]];
}

#pragma clang optimize off

int main(void) {
  // REGION: loops.c:[[#@LINE+1]]: omp parallel in main
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    perm[i] = i * 5 % N;
  update(a, perm, N);
  perm[N - 1] = perm[0];
  update(a, perm, N);

  for (int i = 0; i < N; i++) {
    perm[i] = i / 2;
    start[i + 1] = i + 1;
  }
  for (int call = 0; call < 4; call++)
    solve(a, start, perm, N);
}
