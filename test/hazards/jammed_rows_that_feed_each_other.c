// RUN: %same -O2 %s | FileCheck %s
// Four updates of rows may share a pass only if none reads what another writes. Here a factor, a
// source row or a target lies in an earlier target, or shares just one element with it.
#include "Inputs/hazard.h"

enum { BLOCKS = 256, STEPS = 8, WIDTH = 9, ROOM = 512 };
static int to[BLOCKS * STEPS], from[BLOCKS * STEPS], by[BLOCKS * STEPS];
static double a[BLOCKS * ROOM];

KERNEL void combine(int n, int steps, int m, const int *to, const int *from, const int *by,
                    double *a) {
  // CHECK: other.c:[[@LINE+1]]: parallel={{.*}}jam
  for (long i = 0; i < n; i++)
    for (long j = i * steps; j < i * steps + steps; j++) {
      double *target = a + to[j], *source = a + from[j], factor = a[by[j]];
      for (long k = 0; k < m; k++)
        target[k] = target[k] / 2 + factor * source[k] / 8;
    }
}

SETUP int main(void) {
  static const int shifts[] = {-WIDTH, 1 - WIDTH, -1, 0, 1, WIDTH - 1, WIDTH};
  for (int call = 0; call < 4; call++) {
    random_reals(a, BLOCKS * ROOM);
    for (int i = 0; i < BLOCKS; i++) {
      for (int j = 0; j < STEPS; j++) {
        to[i * STEPS + j] = i * ROOM + 16 + 60 * j;
        from[i * STEPS + j] = to[i * STEPS + j] + 24;
        by[i * STEPS + j] = to[i * STEPS + j] + 40;
      }
      int *changed = i % 3 == 0 ? to : i % 3 == 1 ? from : by;
      changed[i * STEPS + rnd(STEPS)] = i * ROOM + 16 + 60 * rnd(STEPS) + shifts[i % 7];
    }
    combine(opaque(BLOCKS), opaque(STEPS), opaque(WIDTH), to, from, by, a);
    SHOW(a);
  }
  return 0;
}
