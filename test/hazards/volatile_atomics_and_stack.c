// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Iterations with effects beyond plain loads and stores: volatile and atomic accesses, inline
// assembly, static locals, and stack space that is allocated inside the loop.
#include "Inputs/hazard.h"
#include <alloca.h>
#include <stdatomic.h>

static int idx[N], len[N], out[N];
static volatile unsigned port;
static atomic_int ticket;

KERNEL void through_volatile(int n, const int *idx, int *out) {
  for (int i = 0; i < n; i++) {
    out[idx[i]] = (int)(port & 0xffff);
    port = 3 * port + i;
  }
}

KERNEL void tickets(int n, const int *idx, int *out) {
  for (int i = 0; i < n; i++)
    out[idx[i]] = atomic_fetch_add_explicit(&ticket, 1, memory_order_relaxed);
}

KERNEL void exchanges(int n, const int *idx, int *out) {
  for (int i = 0; i < n; i++)
    out[idx[i]] = atomic_exchange(&ticket, i);
}

KERNEL void assembly(int n, const int *idx, int *counter, int *restrict out) {
  for (int i = 0; i < n; i++) {
    int old = 1;
    __asm__ volatile("xaddl %0, (%1)" : "+r"(old) : "r"(counter) : "memory", "cc");
    out[idx[i]] = old;
  }
}

KERNEL static int serial_number(void) {
  static int calls;
  return calls++;
}

KERNEL void static_local(int n, const int *idx, int *out) {
  for (int i = 0; i < n; i++)
    out[idx[i]] = serial_number();
}

KERNEL void variable_length(int n, const int *idx, const int *len, int *out) {
  for (int i = 0; i < n; i++) {
    int work[len[i] + 1];
    for (int k = 0; k <= len[i]; k++)
      work[k] = i * k;
    out[idx[i]] = work[idx[i] % (len[i] + 1)];
  }
}

// The cells outlive their iterations.
KERNEL int cells_on_the_stack(int n, const int *idx, int **cell) {
  for (int i = 0; i < n; i++) {
    cell[idx[i]] = alloca(sizeof(int));
    *cell[idx[i]] = i;
  }
  unsigned h = 0;
  for (int i = 0; i < n; i++)
    h = 31 * h + *cell[i];
  return (int)(h >> 1);
}

KERNEL static void split(int value, int *parts) { parts[0] = value / 7, parts[1] = value % 7; }

// LLVM gives all iterations one slot for `parts`.
KERNEL void shared_slot(int n, const int *idx, int *out) {
  for (int i = 0; i < n; i++) {
    int parts[2];
    split(i, parts);
    out[idx[i]] = parts[i & 1];
  }
}

SETUP int main(void) {
  static int *cell[N];
  int counter = 0;
  permutation(idx, N);
  random_keys(len, N, 20);
  void (*const kernels[])(int, const int *, int *) = {through_volatile, tickets, exchanges,
                                                      static_local, shared_slot};
  for (int k = 0; k < 5; k++) {
    kernels[k](N, idx, out);
    SHOW(out);
  }
  assembly(N, idx, &counter, out);
  SHOW(out);
  variable_length(N, idx, len, out);
  SHOW(out);
  printf("%d\n", cells_on_the_stack(N, idx, cell));
  return 0;
}
