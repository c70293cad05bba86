// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Searches that a merge could replace, on lists with a repeated key, one unsorted pair, keys whose
// order depends on their sign, or a list that the search itself changes.
#include "Inputs/hazard.h"

enum { W = 24, ROWS = N / W };
static int key[N], want[N], found[N];
static double val[N], sum[N];

#define SEARCH(name, Key, on_match)                                                                \
  KERNEL void name(int rows, int w, const Key *key, const Key *want, const double *val,            \
                   double *sum, int *found) {                                                      \
    for (int r = 0; r < rows; r++)                                                                 \
      for (int q = r * w; q < r * w + w; q++)                                                      \
        for (int k = r * w; k < r * w + w; k++)                                                    \
          if (key[k] == want[q]) {                                                                 \
            on_match;                                                                              \
          }                                                                                        \
  }
SEARCH(every_match, int, sum[q] = 0.5 * sum[q] + val[k])
SEARCH(first_match, int, found[q] = k; break)
SEARCH(last_match, int, found[q] = k)
SEARCH(unsigned_keys, unsigned, sum[k] = 0.5 * sum[k] + val[q])
SEARCH(match_is_consumed, int, found[k] += 3)
SEARCH(match_with_extra_test, int, if (val[k] < val[q] + 0.1) sum[q] -= val[k])

SETUP static void search_all(void) {
  every_match(ROWS, W, key, want, val, sum, found);
  unsigned_keys(ROWS, W, (unsigned *)key, (unsigned *)want, val, sum, found);
  match_with_extra_test(ROWS, W, key, want, val, sum, found);
  first_match(ROWS, W, key, want, val, sum, found);
  SHOW(found);
  last_match(ROWS, W, key, want, val, sum, found);
  SHOW(found);
  SHOW(sum);
}

SETUP int main(void) {
  random_reals(val, N);
  for (int fault = 0; fault < 6; fault++) {
    int *list = fault & 1 ? key : want;
    for (int k = 0; k < N; k++) {
      key[k] = 3 * (k % W) - W;
      want[k] = key[k] + (rnd(4) == 0);
    }
    for (int k = 0; fault >= 2 && k < N; k += 101 * W) {
      int at = k + (k % 2 ? 0 : k % 5 ? W - 2 : 0), first = list[at];
      list[at] = list[at + 1];
      if (fault >= 4)
        list[at + 1] = first;
    }
    search_all();
    match_is_consumed(ROWS, W, key, want, val, sum, fault == 1 ? key : found);
    SHOW(key);
  }
  return 0;
}
