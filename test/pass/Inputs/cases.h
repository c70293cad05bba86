// What the running tests share. In a forced run a call is `parallel` if some strategy's checks
// passed, and `serial` if the original loop ran.
#include "../../Inputs/support.h"

enum { N = 1024 };
static int idx[N + 1], ptr[N + 1], col[8 * N], ints[8 * N], counts[N + 1];
static double x[8 * N], y[8 * N], val[8 * N];

// A permutation in idx, rows of 1 to 7 entries in ptr and col, and reals.
SETUP static void reset(void) {
  permutation(idx, N);
  row_pointers(ptr, N, 1, 7);
  random_keys(col, 8 * N, N);
  random_reals(x, 8 * N);
  random_reals(y, 8 * N);
  random_reals(val, 8 * N);
}
