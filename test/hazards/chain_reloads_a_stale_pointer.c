// RUN: %same -O2 %s
// Where a leader's array starts is found through pointers that are gone once it has run.
#include "Inputs/hazard.h"

struct buffer {
  char *bytes;
};
struct owner {
  struct buffer *buffer;
};

KERNEL void wipe(long n, struct owner *o, const char *restrict from, char *out) {
  for (long i = 0; i < n; i++)
    o->buffer->bytes[i] = from[i] * 3;
  for (long i = 0; i < n; i++)
    out[i] += 1;
}

SETUP int main(void) {
  static char from[16 * N], out[16 * N];
  static struct {
    char bytes[16 * N - 8];
    struct owner owner;
  } block;
  static struct buffer buffer = {(char *)&block};
  for (int call = 0; call < 4; call++) {
    block.owner.buffer = &buffer;
    // The last store changes the pointer's lowest byte, or its highest.
    static char last[16 * N];
    memcpy(last, &block, sizeof block);
    last[16 * N - 1] = 0x55;
    for (int i = 0; i < 16 * N; i++)
      from[i] = last[i] * 171;
    wipe(16 * N, &block.owner, from, out);
    SHOW(out);
  }
  return 0;
}
