// Values that one iteration hands to the next. In each second call the output overlaps the input,
// so that the original loop must run.
// RUN: %same -g %s | FileCheck %s
#include "Inputs/cases.h"

KERNEL unsigned reduced(int n, const int *in, int *out) {
  unsigned sum = 7;
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Guarded: `sum` is reduced
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
  for (int i = 0; i < n; i++)
    sum += out[i] = in[i] ^ 5;
  return sum;
}

KERNEL int prefix_sum(int n, const int *in, int *out) {
  int count = 3;
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Scheduled: `count` is a prefix sum
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
  for (int i = 0; i < n; i++) {
    count += in[i] & 3;
    out[i] = count;
  }
  return count;
}

KERNEL unsigned replayed(int n, const double *in, double *out) {
  unsigned state = 1;
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Scheduled: `state` is worked out ahead
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
  for (int i = 0; i < n; i++) {
    state = state * 69069 + 1;
    out[i] = state / (1 + in[i]) / (2 + in[i]);
  }
  return state;
}

// The data is full of ties, of which one loop keeps the first and the other the last.
#define CONTEST(name, beats)                                                                       \
  KERNEL int name(int n, const int *in, int *out) {                                                \
    int best = 100, at = -1;                                                                       \
    for (int i = 0; i < n; i++) {                                                                  \
      int own = in[i] & 15;                                                                        \
      out[i] = own + 1;                                                                            \
      if (own beats best)                                                                          \
        best = own, at = i;                                                                        \
    }                                                                                              \
    return at;                                                                                     \
  }
// CHECK-DAG: :[[@LINE+2]]:1: {{.*}}is a least or greatest value, with ties kept
// CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
CONTEST(first_least, <)
// CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
CONTEST(last_least, <=)

// Only an early iteration sets the value, so later chunks must leave it alone.
KERNEL int chosen(int n, const int *in, int *out) {
  int last = -1;
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1
  for (int i = 0; i < n; i++) {
    int own = in[i];
    out[i] = own + 1;
    if (own == -7)
      last = i;
  }
  return last;
}

KERNEL double streamed(int n, const double *in, double *out) {
  double sum = 0.1;
  // CHECK-DAG: :[[@LINE+2]]:3: {{.*}}Scheduled: `sum` takes its terms in their original order
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=1 guards-failed=1 bodies={{.*}}streamed
  for (int i = 0; i < n; i++)
    sum += out[i] = 1 / (1 + in[i]) / (2 + in[i]);
  return sum;
}

// The first iteration takes so long that later chunks end before it, and must wait their turn.
KERNEL double slow_start(int n, const int *steps, const double *in) {
  double sum = 0.1;
  // CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=0 guards-failed=0 bodies=streamed
  for (int i = 0; i < n; i++) {
    double term = in[i];
    for (int step = 0; step < steps[i]; step++)
      term = 1 / (1 + term);
    sum += term;
  }
  return sum;
}

SETUP int main(void) {
  for (int overlaps = 0; overlaps < 2; overlaps++) {
    reset();
    int *out = overlaps ? col + 1 : ints;
    double *reals = overlaps ? x + 1 : y;
    col[9] = -7;
    printf("%d\n", chosen(N, col, out));
    printf("%d\n", first_least(N, col, out));
    printf("%d\n", last_least(N, col, out));
    printf("%u\n", reduced(N, col, out));
    printf("%d\n", prefix_sum(N, col, out));
    show("out", out, N * sizeof *out);
    printf("%a\n", streamed(N, x, reals));
    printf("%u\n", replayed(N, x, reals));
    show("reals", reals, N * sizeof *reals);
  }
  counts[0] = 1 << 20;
  printf("%a\n", slow_start(N, counts, val));
  return 0;
}
