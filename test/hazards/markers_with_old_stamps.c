// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// A marker array is private to a row only while no stamp of that row is in it already. Here stamps
// are left from an earlier call, planted, repeated, or wrap around.
#include "Inputs/hazard.h"

enum { COLUMNS = 3000 };
static int ptr[N + 1], col[4 * N], stamp[N], mark[COLUMNS], count[N], list[4 * N];
static uint8_t small_mark[COLUMNS];

#define DISTINCT(name, Mark, row_stamp)                                                            \
  KERNEL void name(int n, const int *ptr, const int *col, const int *stamp, Mark *mark,            \
                   int *count) {                                                                   \
    for (int r = 0; r < n; r++) {                                                                  \
      int distinct = 0;                                                                            \
      for (int k = ptr[r]; k < ptr[r + 1]; k++)                                                    \
        if (mark[col[k]] != (Mark)(row_stamp)) {                                                   \
          mark[col[k]] = (Mark)(row_stamp);                                                        \
          distinct++;                                                                              \
        }                                                                                          \
      count[r] = distinct;                                                                         \
    }                                                                                              \
  }
DISTINCT(by_row, int, r)
DISTINCT(by_pair_of_rows, int, r / 2)
DISTINCT(by_listed_stamp, int, stamp[r])
DISTINCT(by_byte, uint8_t, r)

// The stamp is a position in the output, and is current if it is not before the row's start.
KERNEL void by_position(int n, const int *ptr, const int *col, int *mark, int *list) {
  for (int r = 0; r < n; r++) {
    int end = ptr[r];
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      if (mark[col[k]] < ptr[r]) {
        mark[col[k]] = end;
        list[end++] = col[k];
      }
  }
}

SETUP static void report(void) {
  SHOW(count);
  SHOW(mark);
}

SETUP int main(void) {
  row_pointers(ptr, N, 1, 4);
  random_keys(col, 4 * N, COLUMNS - 1);
  EACH_PLACE(at) {
    int saved = col[ptr[at]];
    memset(mark, -1, sizeof mark);
    // One stamp survives until its row. The other is overwritten first, but only in serial order.
    col[ptr[at]] = COLUMNS - 1;
    if (place)
      mark[COLUMNS - 1] = mark[col[ptr[at - 1]]] = at;
    if (place > 2)
      mark[col[ptr[N - 2]]] = N - 2;
    by_row(N, ptr, col, stamp, mark, count);
    report();
    by_row(N, ptr, col, stamp, mark, count);
    report();
    by_pair_of_rows(N, ptr, col, stamp, mark, count);
    report();
    permutation(stamp, N);
    stamp[at] = stamp[at - 1];
    col[ptr[at - 1]] = COLUMNS - 1;
    by_listed_stamp(N, ptr, col, stamp, mark, count);
    report();
    by_byte(N, ptr, col, stamp, small_mark, count);
    report();
    memset(mark, -1, sizeof mark);
    mark[col[0]] = place ? ptr[at] : -1;
    by_position(N, ptr, col, mark, list);
    SHOW(list);
    SHOW(mark);
    col[ptr[at]] = col[ptr[at - 1]] = saved;
  }
  return 0;
}
