// RUN: %same -O2 %s
// A stream's memory is not always the library's own: this one writes into the index array.
#include "Inputs/hazard.h"

static int to[N], source[2][N];
static double x[N], y[N];

int main(void) {
  permutation(source[0], N);
  random_keys(source[1], N, 64);
  random_reals(x, N);
  FILE *stream = fmemopen(to, sizeof to, "r+");
  static int *volatile hidden = to;
  (void)hidden;
  fwrite(source[0], 1, sizeof to, stream);
  rewind(stream);
  for (int step = 0, steps = opaque(4); step < steps; step++) {
    for (int i = 0; i < N; i++)
      y[to[i]] = y[to[i]] / 3 + x[i];
    if (step == 1) {
      fwrite(source[1], 1, sizeof to, stream);
      fflush(stream);
    }
  }
  SHOW(y);
  return 0;
}
