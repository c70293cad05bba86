// The emitted interface: it links with compass-cc alone, and fails with reasons.
// RUN: rm -rf %t && mkdir %t
// RUN: compass-opt spmv -t 'format=sell:4 reorder=rcm round=f32' --cpu x86-64 \
// RUN:   --emit %t/k
// RUN: compass-opt spmv-transposed -t own --emit %t/other
// RUN: compass-cc -Wall -Werror -I%t %s %t/k.o %t/other.o -o %t/program
// RUN: %t/program | FileCheck %s
// RUN: clang++ -fsyntax-only -xc++ %t/k.h
#include "k.h"
#include "other.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define INTS(...) ((const int32_t[]){__VA_ARGS__})

static void refuse(int rows, int cols, const int32_t *ptr, const int32_t *idx) {
  k_plan *plan = k_inspect(rows, cols, ptr, idx, (double[]){1, 2});
  puts(plan ? "accepted" : k_error());
  k_free(plan);
}

// Raises the limit on memory until the inspector succeeds.
static void run_out_of_memory(void) {
  enum { n = 300000 };
  static int32_t ptr[n + 1], idx[n];
  static double val[n];
  for (int i = 0; i < n; i++)
    ptr[i + 1] = i + 1, idx[i] = i * 7 % n, val[i] = 1;
  k_free(k_inspect(n, n, ptr, idx, val)); // Starts the threads.
  struct rlimit limit;
  getrlimit(RLIMIT_DATA, &limit);
  const char *reason = "never failed";
  k_plan *plan = NULL;
  for (limit.rlim_cur = 1 << 20; !plan; limit.rlim_cur += 1 << 20) {
    setrlimit(RLIMIT_DATA, &limit);
    plan = k_inspect(n, n, ptr, idx, val);
    reason = plan ? reason : k_error();
  }
  static double y[n];
  double sum = 0;
  k_run(plan, val, y);
  for (int i = 0; i < n; i++)
    sum += y[i];
  printf("%s, then %g\n", reason, sum);
}

int main(void) {
  // CHECK: negative
  refuse(-1, 2, INTS(0), INTS(0));
  // CHECK-NEXT: ptr is null
  refuse(1, 2, NULL, INTS(0));
  // CHECK-NEXT: must be 0-based
  refuse(1, 2, INTS(1, 2), INTS(1, 1));
  // CHECK-NEXT: ptr decreases
  refuse(2, 2, INTS(0, 2, 1), INTS(0, 1));
  // CHECK-NEXT: idx or val is null
  refuse(1, 2, INTS(0, 1), NULL);
  // CHECK-COUNT-2: a column in idx is negative, or not less than cols
  refuse(1, 2, INTS(0, 2), INTS(0, 2));
  refuse(1, 2, INTS(0, 2), INTS(0, -1));

  // Rounding is reported, and values out of f32's range stay as they are.
  const int32_t *ptr = INTS(0, 1, 2, 3, 4), *idx = INTS(0, 1, 2, 3);
  double val[] = {0.1, 1e300, 1e-300, 2}, x[] = {1, 1, 1, 1}, y[4];
  k_plan *plan = k_inspect(4, 4, ptr, idx, val);
  val[3] = 9; // The plan has its own copy.
  k_run(plan, x, y);
  // CHECK-NEXT: 0.100000001 1e+300 1e-300 2, rounded by 1.5e-08
  printf("%.9g %g %g %g, rounded by %.1e\n", y[0], y[1], y[2], y[3], k_rounding(plan));

  // CHECK-NEXT: -1 keeps 2
  int status = k_refresh(plan, ptr, INTS(0, 1, 2, 4), val);
  k_run(plan, x, y);
  printf("%d keeps %g\n", status, y[3]);
  // CHECK-NEXT: 0 gives 9
  status = k_refresh(plan, ptr, idx, val);
  k_run(plan, x, y);
  printf("%d gives %g\n", status, y[3]);
  k_free(plan);
  other_free(NULL);

  // CHECK-NEXT: out of memory, then 300000
  run_out_of_memory();
}
