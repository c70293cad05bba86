// Seeded data and checksums for the test programs, in C and C++.
#ifndef COMPASS_TEST_SUPPORT_H
#define COMPASS_TEST_SUPPORT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A function that is compiled without sight of its callers.
#define KERNEL __attribute__((noinline))
// Scaffolding, which compass leaves alone and which costs no time to optimise.
#define SETUP __attribute__((noinline, optnone, unused))
#define SHOW(array) show(#array, array, sizeof(array))

static uint32_t seed = 71735;

// A value in [0, bound).
static inline int rnd(int bound) {
  seed = seed * 1664525u + 1013904223u;
  return (int)((seed >> 8) % (uint32_t)bound);
}

// The value of n, which the optimiser cannot see.
static inline int opaque(int n) {
  volatile int hidden = n;
  return hidden;
}

KERNEL __attribute__((unused)) static void show(const char *label, const void *data, size_t bytes) {
  const char *at = (const char *)data;
  uint64_t h = 0, word;
  for (; bytes >= sizeof word; bytes -= sizeof word, at += sizeof word) {
    memcpy(&word, at, sizeof word);
    h = (h ^ h >> 29 ^ word) * 0x9e3779b97f4a7c15u + 1;
  }
  word = 0;
  memcpy(&word, at, bytes);
  printf("%s %016llx\n", label, (unsigned long long)(h ^ word));
}

// A random order of 0, ..., n - 1.
SETUP static void permutation(int *p, int n) {
  for (int i = 0; i < n; i++) {
    int j = rnd(i + 1);
    p[i] = j < i ? p[j] : i;
    p[j] = i;
  }
}

// Values in [0, bound), with repeats.
SETUP static void random_keys(int *p, int n, int bound) {
  for (int i = 0; i < n; i++)
    p[i] = rnd(bound);
}

// Positive values whose sums round differently in every order.
SETUP static void random_reals(double *x, int n) {
  for (int i = 0; i < n; i++)
    x[i] = (1 + rnd(1000)) / 997.0 / (1 << rnd(8));
}

// The n + 1 pointers of rows with least to most entries each.
SETUP static void row_pointers(int *ptr, int n, int least, int most) {
  ptr[0] = 0;
  for (int r = 0; r < n; r++)
    ptr[r + 1] = ptr[r] + least + rnd(most - least + 1);
}

#ifdef __cplusplus
template <class Container> static void show(const char *label, const Container &v) {
  show(label, v.data(), v.size() * sizeof(*v.data()));
}
#endif

#endif
