// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Recurrences, subscripts and counters that look increasing or injective, but wrap at 8, 16, 32 or
// 64 bits.
#include "Inputs/hazard.h"

static uint32_t a[1 << 16];
static int perm[N];

// With a step of 2^(bits - 10) the values repeat after 1,024 entries.
#define RECURRENCE(name, Index, shift)                                                             \
  KERNEL void name(int n, Index step, uint32_t *restrict a) {                                      \
    static Index slot[N];                                                                          \
    slot[0] = 0;                                                                                   \
    for (int i = 1; i < n; i++)                                                                    \
      slot[i] = (Index)(slot[i - 1] + step);                                                       \
    for (int i = 0; i < n; i++)                                                                    \
      a[slot[i] >> shift] = 3 * a[slot[i] >> shift] + i;                                           \
  }
RECURRENCE(recur_u8, uint8_t, 0)
RECURRENCE(recur_i8, int8_t, 0)
RECURRENCE(recur_i16, int16_t, 0)
RECURRENCE(recur_u32, uint32_t, 22)
RECURRENCE(recur_u64, uint64_t, 54)

#define PRODUCT(name, Index)                                                                       \
  KERNEL void name(int n, const int *perm, Index factor, uint32_t *restrict a) {                   \
    for (int i = 0; i < n; i++) {                                                                  \
      Index at = (Index)((Index)perm[i] * factor);                                                 \
      a[at] = 5 * a[at] + i;                                                                       \
    }                                                                                              \
  }
PRODUCT(product_u8, uint8_t)
PRODUCT(product_u16, uint16_t)
PRODUCT(product_u32, uint32_t)
PRODUCT(product_u64, uint64_t)

KERNEL void counter_passes_zero(uint32_t from, uint32_t to, uint32_t *restrict a) {
  for (uint32_t i = from; i != to; i++)
    a[i - from] += i;
}

KERNEL void narrow_rows(int n, const uint8_t *restrict len, uint32_t *restrict a) {
  static uint16_t start[N + 1];
  start[0] = 0;
  for (int r = 0; r < n; r++)
    start[r + 1] = (uint16_t)(start[r] + len[r]);
  for (int r = 0; r < n; r++)
    for (uint16_t k = start[r]; k != start[r + 1]; k++)
      a[k] = 7 * a[k] + r;
}

KERNEL void narrow_cursors(int n, const int *perm, uint8_t *restrict next, uint32_t *restrict a) {
  for (int i = 0; i < n; i++)
    a[next[perm[i] & 1]++] = i;
}

SETUP int main(void) {
  static uint8_t len[N];
  uint8_t next[2] = {0, 128};
  memset(len, 11, N);
  for (int n = 96; n <= N; n *= 128) {
    recur_u8(n, 1, a);
    recur_i8(n, 1, a + 128);
    recur_i16(n, 64, a + 32768);
    recur_u32(n, 1u << 22, a);
    recur_u64(n, 1ul << 54, a);
    SHOW(a);
    permutation(perm, n);
    product_u8(n, perm, 1, a);
    product_u16(n, perm, 16, a);
    for (int i = 0; i < n; i++)
      perm[i] *= 2;
    product_u32(n, perm, 1u << 31, a);
    product_u64(n, perm, 1ul << 63, a);
    counter_passes_zero(-(uint32_t)n / 2 * 2 + 5, 3, a);
    narrow_rows(n, len, a);
    SHOW(a);
    permutation(perm, n);
    narrow_cursors(n, perm, next, a);
    SHOW(a);
  }
  return 0;
}
