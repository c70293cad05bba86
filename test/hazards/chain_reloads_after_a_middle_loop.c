// RUN: %same -O2 %s
// The second loop takes away the pointers through which the first found its array.
#include "Inputs/hazard.h"

struct buffer {
  char *bytes;
};

KERNEL void recycle(long n, struct buffer **slots, struct buffer **spare, char *out) {
  for (long i = 0; i < n; i++)
    slots[0]->bytes[i] += 3;
  for (long i = 0; i < n; i++) {
    struct buffer *own = slots[i];
    slots[i] = spare[i];
    spare[i] = own;
  }
  for (long i = 0; i < n; i++)
    out[i] += 1;
}

SETUP int main(void) {
  static char bytes[16 * N], out[16 * N];
  static struct buffer buffer = {bytes}, *slots[16 * N] = {&buffer}, *spare[16 * N];
  recycle(16 * N, slots, spare, out);
  SHOW(bytes);
  SHOW(out);
  return 0;
}
