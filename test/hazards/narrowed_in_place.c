// RUN: %same -O2 %s
// A store gives allocated memory a new type (C11 6.5p6). So types show that a load cannot see an
// earlier store, but not that a later store leaves alone what a load has read.
#include "Inputs/hazard.h"

enum { COUNT = 64 * N };

KERNEL void narrow(int n, const double *in, float *out) {
  for (int i = 0; i < n; i++)
    out[i] = (float)in[i];
}

// The same through one pointer, as inlining leaves it.
KERNEL void widen(int n, void *buffer) {
  for (long i = n - 1; i >= 0; i--)
    ((double *)buffer)[i] = ((float *)buffer)[i];
}

int main(void) {
  void (*volatile run)(int, const double *, float *) = narrow;
  void *buffer = malloc(COUNT * sizeof(double));
  for (int call = 0; call < 8; call++) {
    random_reals(buffer, COUNT);
    run(COUNT, buffer, buffer);
    show("narrowed", buffer, COUNT * sizeof(float));
    widen(opaque(COUNT), buffer);
    show("widened", buffer, COUNT * sizeof(double));
  }
  return 0;
}
