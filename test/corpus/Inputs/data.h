// The inputs that the C and C++ loops share, and RUN, which calls one and prints what it wrote.
#include "../../Inputs/support.h"

enum { N = 960, WIDEST = 7, NNZ = WIDEST * N, BINS = 40, DEPTH = 12, ROOM = DEPTH * N };

// A square matrix with sorted rows, each with its diagonal at diag[r].
static int ptr[N + 1], col[NNZ], diag[N];
static double val[NNZ];
// Its upper triangle, diagonal first. Read by columns, it is a lower triangle.
static int tri_ptr[N + 1], tri_idx[NNZ + 1];
// perm is a permutation, and any and key have repeats, in [0, N) and [0, BINS). Every other entry
// of 0, ..., N - 1 is in rows, and len holds the rows' lengths.
static int perm[N], any[ROOM], key[N], rows[N / 2], len[N];
static double x[ROOM], b[ROOM];
// Outputs. Before each call y and z are positive, and iy and iz are zero.
static double y[ROOM], z[ROOM];
static int iy[ROOM], iz[ROOM];

SETUP static void make_inputs(void) {
  for (int r = 0, k = 0, t = 0; r < N; r++) {
    for (int band = -WIDEST / 2; band <= WIDEST / 2; band++) {
      int c = band ? r + 60 * band + rnd(40) - 20 : r;
      if (c < 0 || c >= N || (band && rnd(4) == 0))
        continue;
      if (c == r)
        diag[r] = k;
      if (c >= r)
        tri_idx[t++] = c;
      val[k] = c == r ? 4 + rnd(100) / 97.0 : (1 + rnd(100)) / 197.0;
      col[k++] = c;
    }
    ptr[r + 1] = k, tri_ptr[r + 1] = t, len[r] = k - ptr[r];
    rows[r / 2] = r;
  }
  permutation(perm, N);
  random_keys(any, ROOM, N);
  random_keys(key, N, BINS);
  random_reals(x, ROOM);
  random_reals(b, ROOM);
}

SETUP static void reset_outputs(void) {
  memcpy(y, b, sizeof y);
  memcpy(z, x, sizeof z);
  memset(iy, 0, sizeof iy);
  memset(iz, 0, sizeof iz);
}

SETUP static void show_outputs(const char *call) {
  puts(call);
  SHOW(y), SHOW(z), SHOW(iy), SHOW(iz);
}

// Fills z with the triangle's values, with a strong diagonal.
SETUP static double *triangle_values(void) {
  for (int c = 0; c < N; c++)
    z[tri_ptr[c]] += 8;
  return z;
}

// Schedules are built on one call and reused on the next, so each loop runs twice.
#define RUN(...)                                                                                   \
  for (int again = 0; again < 2; again++)                                                          \
  reset_outputs(), __VA_ARGS__, show_outputs(#__VA_ARGS__)
#define PRINT(...) RUN(printf("%a\n", (double)(__VA_ARGS__)))
