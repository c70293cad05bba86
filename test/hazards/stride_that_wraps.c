// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A variable that may wrap steps over its bound, comes round again, and ends the loop much later.
#include "Inputs/hazard.h"

static double y[1 << 16];

#define WALK(name, type, goes_on, step)                                                            \
  KERNEL int name(type first, type bound, type stride, double *y) {                                \
    int count = 0;                                                                                 \
    for (type i = first; goes_on; step)                                                            \
      y[count++] += i;                                                                             \
    return count;                                                                                  \
  }
WALK(up, unsigned short, i < bound, i += stride)
WALK(up_to, unsigned short, i <= bound, i += stride)
WALK(down, unsigned short, i > bound, i -= stride)
WALK(up_signed, short, i < bound, i += stride)
WALK(by_sevens, unsigned, i < bound, i += 7u << 20)

SETUP int main(void) {
  for (int room = 1; room < 12; room++) {
    printf("%d %d ", up(0, 65535 - room, 7, y), up_to(3, 65535 - room, 7, y));
    printf("%d %d ", down(65530, room, 7, y), up_signed(0, 32767 - room, 7, y));
    printf("%d %d\n", up_signed(0, 9000, -room, y), by_sevens(0, -((unsigned)room << 20), 0, y));
  }
  SHOW(y);
  return 0;
}
