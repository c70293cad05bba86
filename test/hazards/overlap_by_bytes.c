// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Accesses of different sizes meet in part: bytes inside words, records at distinct but close
// offsets, and arrays that share a single byte or element.
#include "Inputs/hazard.h"

static uint32_t pool[4 * N];
static int idx[N];

KERNEL void bytes_from_words(int n, const int *idx, const uint32_t *in, unsigned char *out) {
  for (int i = 0; i < n; i++)
    out[i] = (unsigned char)(in[idx[i]] % 251 + 1);
}

KERNEL void words_from_bytes(int n, const int *idx, const unsigned char *in, uint32_t *out) {
  for (int i = 0; i < n; i++)
    out[i] = 0x01010101u * in[idx[i]] + 0x01020304u;
}

KERNEL void unaligned_records(int n, const int *offset, char *buffer) {
  for (int i = 0; i < n; i++) {
    uint64_t record;
    memcpy(&record, buffer + offset[i], sizeof record);
    record = 0x10000000001u * record + i;
    memcpy(buffer + offset[i], &record, sizeof record);
  }
}

KERNEL void runs(int n, const int *offset, int length, char *buffer) {
  for (int i = 0; i < n; i++)
    memset(buffer + offset[i], i, length);
}

struct halves {
  uint32_t low : 11, high : 21;
};

// The two stores name different fields, but each rewrites the whole word.
KERNEL void bit_fields(int n, struct halves *h) {
  for (int i = 0; i + 1 < n; i++) {
    h[i].low += i;
    h[i + 1].high += i;
  }
}

SETUP int main(void) {
  unsigned char *bytes = (unsigned char *)pool;
  random_keys((int *)pool, 4 * N, 1 << 24);
  for (int shared = 0; shared < 4; shared++) {
    permutation(idx, N);
    idx[N - 1] = idx[N / 2] = N - 1;
    bytes_from_words(N, idx, pool, bytes + 4 * N - shared);
    idx[0] = idx[N / 2 - 1] = 0;
    words_from_bytes(N, idx, bytes + 4 * N - shared, pool);
    SHOW(pool);
  }
  for (int gap = 8; gap > 0; gap -= gap == 8 ? 1 : 3) {
    permutation(idx, N);
    for (int i = 0; i < N; i++)
      idx[i] *= gap;
    unaligned_records(N, idx, (char *)pool);
    SHOW(pool);
    runs(N, idx, 8, (char *)pool + 8 * N);
    SHOW(pool);
  }
  static struct halves h[N];
  bit_fields(N, h);
  SHOW(h);
  return 0;
}
