// A true promise saves a check. `verify` mode stops at a false one, and at a proof that it spoils.
// RUN: %same -g %s | FileCheck %s
// RUN: compass-cc -O2 -g %s -o %t && export COMPASS_MODE=verify OMP_NUM_THREADS=2
// RUN: not --crash %t monotone 2>&1 | FileCheck %s --check-prefix=MONOTONE
// RUN: not --crash %t injective 2>&1 | FileCheck %s --check-prefix=INJECTIVE
// RUN: not --crash %t frozen 2>&1 | FileCheck %s --check-prefix=FROZEN
// RUN: not --crash %t proof 2>&1 | FileCheck %s --check-prefix=PROOF
//
// The header is harmless under other compilers, and under clang with no plugin.
// DEFINE: %{strict} = -Wall -Wextra -Werror -I%build/include -c %S/Inputs/promised.c -o %t.o
// RUN: gcc -std=c99 -pedantic %{strict}
// RUN: g++ -x c++ %{strict}
// RUN: clang -std=c99 -pedantic %{strict}
// RUN: clang++ -x c++ -Wold-style-cast %{strict}
#include "Inputs/cases.h"
#include <compass.h>

KERNEL void rows(int n, const int *restrict ptr, double *restrict y) {
  // MONOTONE: promises.c:[[@LINE+1]]: {{.*}} monotone, but position 9 holds {{.*}} 10 holds 0
  COMPASS_MONOTONE(ptr, n + 1);
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}Proved: {{.*}} uses that `ptr` is monotone, as promised
  for (int i = 0; i < n; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      y[k] += i;
}

KERNEL void scatter(int n, const int *restrict idx, double *restrict y) {
  // INJECTIVE: promises.c:[[@LINE+1]]: {{.*}} injective, but position 3 holds {{.*}} 1000 holds
  COMPASS_INJECTIVE(idx, n);
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}Proved: {{.*}} uses that `idx` is injective, as promised
  for (int i = 0; i < n; i++)
    y[idx[i]] += i;
}

// A promise covers its elements only.
KERNEL void short_promise(int n, const int *restrict idx, double *restrict y) {
  COMPASS_INJECTIVE(idx, n - 1);
  // CHECK-DAG: :[[@LINE+1]]:3: {{.*}}Guarded: checks that `idx` is injective
  for (int i = 0; i < n; i++)
    y[idx[i]] += i;
}

// With `restrict` broken, a store that the compiler cannot see changes the array after its fill.
KERNEL void spoilt_proof(int n, int *restrict idx, int *other, double *restrict y) {
  for (int i = 0; i < n; i++)
    idx[i] = 2 * i;
  *other = 0;
  // PROOF: promises.c:[[@LINE+1]]: iterations 0 and 7 touch the same memory, so it is false that
  for (int i = 0; i < n; i++)
    y[idx[i]] += i;
}

KERNEL void opted_out(int n, double *y) {
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Serial: the source opts this loop out
  COMPASS_SERIAL
  for (int i = 0; i < n; i++)
    y[i] += i;
}

SETUP int main(int argc, char **argv) {
  const char *broken = argc > 1 ? argv[1] : "";
  reset();
  if (strcmp(broken, "monotone") == 0)
    ptr[10] = 0;
  rows(N, ptr, y);
  if (strcmp(broken, "injective") == 0)
    idx[1000] = idx[3];
  scatter(N, idx, y);
  short_promise(N, idx, y);

  // FROZEN: promises.c:[[@LINE+1]]: {{.*}} frozen, but position 17 has changed
  COMPASS_FREEZE(idx, N);
  if (strcmp(broken, "frozen") == 0)
    idx[17]++;
  COMPASS_THAW(idx);

  spoilt_proof(N, idx, strcmp(broken, "proof") == 0 ? idx + 7 : counts, y);
  opted_out(N, y);
  SHOW(y);
  return 0;
}
