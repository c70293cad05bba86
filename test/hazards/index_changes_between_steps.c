// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A time loop runs the same kernels on the same pointers, and the index array changes on the way:
// through a callee, a function pointer, memcpy, a char pointer, qsort, or the kernel's own output.
// Checks and schedules of earlier steps no longer hold.
#include "Inputs/hazard.h"

enum { STEPS = 6 };
static int perm[N], spare[N];
static double y[N];

static inline void update(int n, const int *idx, double *y) {
  for (int i = 0; i < n; i++)
    y[idx[i]] = 0.75 * y[idx[i]] + i;
}

KERNEL static void collide(int step) { perm[N / 2 + step] = perm[N / 2 - 1 - step]; }
static int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }

#define TIME_LOOP(name, change)                                                                    \
  KERNEL void name(int n, int steps, int *idx, void *other, double *y) {                           \
    for (int step = 0; step < steps; step++) {                                                     \
      update(n, idx, y);                                                                           \
      if (step >= 2)                                                                               \
        change;                                                                                    \
    }                                                                                              \
  }
TIME_LOOP(by_callee, collide(step))
TIME_LOOP(by_function_pointer, (*(void (**)(int))other)(step))
TIME_LOOP(by_memcpy, memcpy(idx + n / 2, other, 100 * step * sizeof *idx))
TIME_LOOP(by_char_pointer, ((char *)other)[4 * (n / 2 + step) + 1] = 0)
TIME_LOOP(by_qsort, (collide(step), qsort(idx + 1000 * step, 2000, sizeof *idx, descending)))
// Swaps keep every sum, and any hash that ignores order, as it was.
TIME_LOOP(by_swap,
          (idx[step] ^= idx[n - step], idx[n - step] ^= idx[step], idx[step] ^= idx[n - step]))

KERNEL void by_own_output(int n, int steps, const int *idx, int *out) {
  for (int step = 0; step < steps; step++)
    for (int i = 0; i < n; i++)
      out[idx[i]] = (i + step) / 2;
}

SETUP int main(void) {
  void (*callback)(int) = collide;
  const struct {
    void (*run)(int, int, int *, void *, double *);
    void *other;
  } cases[] = {{by_callee, NULL}, {by_function_pointer, &callback},
               {by_memcpy, perm}, {by_char_pointer, perm},
               {by_qsort, NULL},  {by_swap, NULL}};
  for (int c = 0; c < 6; c++) {
    permutation(perm, N);
    cases[c].run(N, STEPS, perm, cases[c].other, y);
    SHOW(y);
    random_keys(perm, N, N / 4);
    cases[c].run(N, STEPS, perm, cases[c].other, y);
    SHOW(y);
  }
  permutation(perm, N);
  by_own_output(N, STEPS, perm, spare);
  by_own_output(N, STEPS, perm, perm);
  SHOW(perm);
  SHOW(spare);
  // The allocator hands back the same address with other contents, and then a longer section.
  for (int step = 0; step < STEPS; step++) {
    int *fresh = malloc(N * sizeof *fresh);
    permutation(fresh, N / 2);
    random_keys(fresh + N / 2, N / 2, N);
    by_swap(step < 4 ? N / 2 : N, 2, fresh, NULL, y);
    free(fresh);
  }
  SHOW(y);
  return 0;
}
