// RUN: %same -g -O2 -pthread %s | FileCheck %s
// RUN: %same -O3 -march=native -pthread %s
// A product waits for the sum after it, with its table of stencils. Meanwhile other threads call
// the same loop with other matrices, so that it gives that table up.
#include "Inputs/hazard.h"
#include <pthread.h>

enum { WIDTH = 9, THREADS = 6, ROUNDS = 4, STEPS = 12 };
static struct System {
  int ptr[N + 1], col[WIDTH * N];
  double val[WIDTH * N], x[N + 999], y[N], sum;
} systems[THREADS];

KERNEL double solve(int steps, int n, const int *restrict ptr, const int *restrict col,
                    const double *restrict val, const double *restrict x, double *restrict y) {
  double sum = 0;
  while (steps--) {
    // CHECK-DAG: :[[@LINE+1]]: parallel={{.*}}chained
    for (int i = 0; i < n; i++) {
      double row = y[i] / 2;
      for (int k = ptr[i]; k < ptr[i + 1]; k++)
        row += val[k] * x[col[k]];
      y[i] = row;
    }
    // CHECK-DAG: :[[@LINE+1]]: parallel={{.*}}trailing
    for (int i = 0; i < n; i++)
      sum += y[i];
  }
  return sum;
}

SETUP static void *work(void *system) {
  struct System *s = system;
  for (int round = 0; round < ROUNDS; round++) {
    s->sum += solve(STEPS, N - round % 3, s->ptr, s->col, s->val, s->x, s->y);
    for (int k = 0; k < WIDTH * N; k += WIDTH)
      s->col[k] += 1;
  }
  return NULL;
}

SETUP int main(void) {
  pthread_t threads[THREADS];
  for (int t = 0; t < THREADS; t++) {
    struct System *s = &systems[t];
    random_reals(s->val, WIDTH * N);
    random_reals(s->x, N + 999);
    for (int i = 0; i < N; i++) {
      s->ptr[i + 1] = s->ptr[i] + WIDTH;
      for (int k = 0; k < WIDTH; k++)
        s->col[s->ptr[i] + k] = i + (29 + t) * k;
    }
  }
  work(&systems[0]);
  for (int t = 0; t < THREADS; t++)
    pthread_create(&threads[t], NULL, work, &systems[t]);
  for (int t = 0; t < THREADS; t++) {
    pthread_join(threads[t], NULL);
    printf("%a\n", systems[t].sum);
    SHOW(systems[t].y);
  }
  return 0;
}
