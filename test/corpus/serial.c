// RUN: %same -O2 %s | %verdicts %s
// Each iteration needs the one before it, or has effects whose order can be seen.
#include "Inputs/data.h"
#include <math.h>

struct node {
  double value;
  struct node *next;
};

KERNEL void linear_recurrence(int n, const int *idx, const double *x, double *restrict y) {
  // EXPECT: Serial
  for (int i = 1; i < n; i++)
    y[i] = 0.9 * y[i - 1] + x[idx[i]];
}

KERNEL void real_prefix_sum(int n, double *y) {
  // EXPECT: Serial
  for (int i = 1; i < n; i++)
    y[i] += y[i - 1];
}

KERNEL double real_sum(int n, const double *x) {
  double sum = 0;
  // EXPECT: Serial
  for (int i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

KERNEL double compensated_sum(int n, const double *x) {
  double sum = 0, lost = 0;
  // EXPECT: Serial
  for (int i = 0; i < n; i++) {
    double term = x[i] - lost, next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  return sum;
}

KERNEL void tridiagonal_sweep(int n, const double *off, double *restrict pivot) {
  // EXPECT: Serial
  for (int i = 1; i < n; i++)
    pivot[i] = 4 - off[i] * off[i] / pivot[i - 1];
}

KERNEL int follow_cycle(int n, const int *next, int *restrict visited) {
  int at = 0;
  // EXPECT: Serial
  for (int i = 0; i < n; i++) {
    visited[i] = at;
    at = next[at];
  }
  return at;
}

KERNEL double walk_list(const struct node *node) {
  double h = 0;
  // EXPECT: Serial
  for (; node; node = node->next)
    h = 0.5 * h + node->value;
  return h;
}

KERNEL unsigned hash_keys(int n, const int *key) {
  unsigned h = 0;
  // EXPECT: Serial
  for (int i = 0; i < n; i++)
    h = (h ^ key[i]) * 16777619u;
  return h;
}

KERNEL void shuffle(int n, unsigned state, double *y) {
  // EXPECT: Serial
  for (int i = 1; i < n; i++) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    double moved = y[state % i];
    y[state % i] = y[i];
    y[i] = moved;
    state += moved > 0.1;
  }
}

KERNEL void automaton(int n, const int *table, const int *symbol, int *restrict trace) {
  int state = 0;
  // EXPECT: Serial
  for (int i = 0; i < n; i++)
    trace[i] = state = table[state * 8 + symbol[i]];
}

KERNEL void chain_through_index(int n, const int *order, double *y) {
  // EXPECT: Serial|Scheduled
  for (int i = 1; i < n; i++)
    y[order[i]] = 0.5 * y[order[i - 1]] + 1;
}

KERNEL int breadth_first(const int *ptr, const int *col, int *seen, int *queue) {
  int tail = 1;
  seen[0] = 1;
  // EXPECT: Serial
  for (int head = 0; head < tail; head++)
    for (int k = ptr[queue[head]]; k < ptr[queue[head] + 1]; k++)
      if (!seen[col[k]]) {
        seen[col[k]] = 1;
        queue[tail++] = col[k];
      }
  return tail;
}

// An entry of `up` is one more than the parent, or zero at a root.
KERNEL void union_find(int edges, const int *from, const int *to, int *up) {
  // EXPECT: Serial
  for (int e = 0; e < edges; e++) {
    int u = from[e], v = to[e];
    while (up[u])
      u = up[u] - 1;
    while (up[v])
      v = up[v] - 1;
    if (u != v)
      up[u] = v + 1;
  }
}

KERNEL void linear_probing(int n, int size, const int *key, int *table) {
  // EXPECT: Serial
  for (int i = 0; i < n; i++) {
    int at = key[i];
    while (table[at])
      at = (at + 1) % size;
    table[at] = i + 1;
  }
}

KERNEL void build_heap(int n, double *heap) {
  // EXPECT: Serial
  for (int i = 1; i < n; i++)
    for (int at = i; at > 0 && heap[at] < heap[(at - 1) / 2]; at = (at - 1) / 2) {
      double parent = heap[(at - 1) / 2];
      heap[(at - 1) / 2] = heap[at];
      heap[at] = parent;
    }
}

KERNEL int records_of_own_length(int size, const int *stream, int *restrict start) {
  int count = 0;
  // EXPECT: Serial
  for (int at = 0; at < size; at += 1 + stream[at])
    start[count++] = at;
  return count;
}

KERNEL int until_converged(double a, double *restrict history) {
  int steps = 0;
  // EXPECT: Serial
  for (double root = a; fabs(root * root - a) > 1e-9 * a; root = 0.5 * (root + a / root))
    history[steps++] = root;
  return steps;
}

KERNEL void power_iteration(int steps, int n, const int *idx, double *restrict u) {
  // EXPECT: Serial
  for (int step = 0; step < steps; step++) {
    double norm = 0;
    for (int i = 0; i < n; i++)
      norm += u[idx[i]] * u[i];
    for (int i = 0; i < n; i++)
      u[i] = u[i] / norm + 0.01;
  }
}

KERNEL void prints(int n, const int *idx, const double *x) {
  // EXPECT: Serial
  for (int i = 0; i < n; i++)
    printf("%a\n", x[idx[i]]);
}

KERNEL void random_values(int n, const int *idx, int *restrict out) {
  // EXPECT: Serial
  for (int i = 0; i < n; i++)
    out[idx[i]] = rand();
}

KERNEL void device_writes(int n, const int *idx, const int *data, volatile int *port) {
  // EXPECT: Serial
  for (int i = 0; i < n; i++)
    *port = data[idx[i]];
}

KERNEL void unknown_callback(int n, const int *idx, int (*next)(int), int *restrict out) {
  // EXPECT: Serial
  for (int i = 0; i < n; i++)
    out[idx[i]] = next(i + 1);
}

SETUP int main(void) {
  static struct node nodes[N];
  make_inputs();
  for (int i = 0; i < N; i++)
    nodes[perm[i]] = (struct node){x[i], i + 1 < N ? &nodes[perm[i + 1]] : NULL};
  RUN(linear_recurrence(N, any, x, y));
  RUN(real_prefix_sum(N, y));
  PRINT(real_sum(N, x));
  PRINT(compensated_sum(N, x));
  RUN(tridiagonal_sweep(N, x, y));
  PRINT(follow_cycle(N, perm, iy));
  PRINT(walk_list(&nodes[perm[0]]));
  PRINT(hash_keys(N, key));
  RUN(shuffle(N, 12345, y));
  RUN(automaton(N, any, len, iy));
  RUN(chain_through_index(N, perm, y));
  PRINT(breadth_first(ptr, col, iz, iy));
  RUN(union_find(N, perm, any, iy));
  RUN(linear_probing(N / 2, N, any, iy));
  RUN(build_heap(N, y));
  PRINT(records_of_own_length(N, len, iy));
  PRINT(until_converged(1e30, y));
  RUN(power_iteration(10, N, any, y));
  RUN(prints(20, any, x));
  RUN(random_values(N, perm, iy));
  RUN(device_writes(N, any, key, iy));
  RUN(unknown_callback(N, perm, rnd, iy));
  return 0;
}
