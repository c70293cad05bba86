/* Two steps of a spectral-element code on an adaptive mesh of n elements: the transfer from mortar
   points to element points, and the renumbering that follows refinement. The connectivity is
   synthetic: a face shares its mortar with a nearby element, and a quarter are nonconforming. */
#include "../common/harness.h"
#include "kernel.h"
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

enum { FACE = LX1 * LX1, MORTAR = 4 * FACE };

static void number_face_points(int nelt, FacePoints *idel) {
  for (int ie = 0; ie < nelt; ie++)
    for (int i = 0; i < LX1; i++)
      for (int j = 0; j < LX1; j++) {
        int base = ie * NXYZ;
        idel[ie][0][i][j] = base + i * FACE + j * LX1;
        idel[ie][1][i][j] = base + i * FACE + j * LX1 + LX1 - 1;
        idel[ie][2][i][j] = base + i * FACE + j;
        idel[ie][3][i][j] = base + i * FACE + j + FACE - LX1;
        idel[ie][4][i][j] = base + i * LX1 + j;
        idel[ie][5][i][j] = base + i * LX1 + j + NXYZ - FACE;
      }
}

/* Even faces make a mortar, and odd ones share an earlier element's. Returns the point count. */
static int number_mortar_points(int nelt, int (*cbc)[NSIDES], MortarPoints *idmo) {
  static const int distance[3] = {1, 20, 400};
  int nmor = 0;
  for (int ie = 0; ie < nelt; ie++)
    for (int f = 0; f < NSIDES; f++) {
      int neighbour = ie - distance[f / 2];
      if (f % 2 == 1 && neighbour >= 0) {
        cbc[ie][f] = cbc[neighbour][f - 1];
        memcpy(idmo[ie][f], idmo[neighbour][f - 1], sizeof idmo[ie][f]);
        continue;
      }
      cbc[ie][f] = random_bits(ie * NSIDES + f) % 4 == 0 ? NONCONFORMING : 0;
      for (int p = 0; p < (cbc[ie][f] ? MORTAR : FACE); p++)
        idmo[ie][f][p / FACE / 2][p / FACE % 2][p % FACE / LX1][p % LX1] = nmor++;
    }
  return nmor;
}

/* The weight of point j of a half edge in point i of the whole edge, its ends included. */
static double weight(int half, int j, int i) {
  if (i == 0 || i == LX1 - 1)
    return j == i && half == (i != 0);
  return 0.2 * random_unit(1, (half * LX1 + j) * LX1 + i);
}

/* Recomputes an element with the tensor product of the weights. */
static bool element_is_right(int ie, const int *cbc, FacePoints idel, MortarPoints idmo,
                             const double *tmor, const double *tx) {
  Sum expected[NXYZ] = {{0, 0}};
  for (int f = 0; f < NSIDES; f++)
    for (int point = 0; point < FACE; point++) {
      int i = point / LX1, col = point % LX1;
      Sum *sum = &expected[idel[f][i][col] - ie * NXYZ];
      if (cbc[f] != NONCONFORMING)
        add_term(sum, tmor[idmo[f][0][0][i][col]]);
      else
        for (int p = 0; p < MORTAR; p++) {
          int h1 = p / FACE / 2, h2 = p / FACE % 2, j = p % FACE / LX1, k = p % LX1;
          add_term(sum, weight(h1, j, i) * weight(h2, k, col) * tmor[idmo[f][h1][h2][j][k]]);
        }
    }
  bool right = true;
  for (int p = 0; p < NXYZ; p++)
    right &= agrees(expected[p], tx[ie * NXYZ + p]);
  return right;
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N");
  int nelt = option(&options, "n", 200, 12000), repeat = repeat_option(&options, nelt, 5e5);
  fits_int((double)nelt * NSIDES * MORTAR);
  int (*cbc)[NSIDES] = allocate(nelt, sizeof *cbc);
  FacePoints *idel = ZEROS(FacePoints, nelt);
  MortarPoints *idmo = ZEROS(MortarPoints, nelt);
  number_face_points(nelt, idel);
  int nmor = number_mortar_points(nelt, cbc, idmo);
  double *tmor = random_vector(2, nmor), *tx = OUTPUT(double, (size_t)nelt *NXYZ),
         qbnew[2][LX1][LX1 - 2];
  for (int half = 0; half < 2; half++)
    for (int j = 0; j < LX1; j++)
      for (int i = 1; i < LX1 - 1; i++)
        qbnew[half][j][i - 1] = weight(half, j, i);

  int *mt_to_id_old = ZEROS(int, nelt), *ich = ZEROS(int, nelt), *front = ZEROS(int, nelt);
  for (int m = 0; m < nelt; m++) {
    int other = (int)(random_unit(3, m) * (m + 1));
    mt_to_id_old[m] = mt_to_id_old[other];
    mt_to_id_old[other] = m;
    ich[m] = random_unit(4, m) < 0.125 ? REFINED : 0;
  }
  int refined = 0;
  for (int m = 0; m < nelt; m++) {
    if (ich[mt_to_id_old[m]] == REFINED)
      refined++;
    front[m] = refined;
  }
  int *mt_to_id = ZEROS(int, nelt + 7 * refined), *ref_front_id = ZEROS(int, nelt);

  double start = now();
  for (int r = 0; r < repeat; r++) {
    transfer(nelt, cbc, idel, idmo, qbnew, tmor, tx);
    renumber(nelt, ich, front, mt_to_id_old, mt_to_id, ref_front_id);
  }
  double seconds = now() - start, bytes = 8.0 * (nmor + nelt * NXYZ), flops = 0;
  bool transferred = true, renumbered = true;
  for (int ie = 0, position = 0; ie < nelt; ie++) {
    for (int f = 0; f < NSIDES; f++) {
      bytes += 4 * (1 + FACE + (cbc[ie][f] ? MORTAR : FACE));
      flops += cbc[ie][f] ? 12 * FACE * (LX1 - 2) + 2 * LX1 : FACE;
    }
    if (ie % (nelt / 200 + 1) == 0)
      transferred &= element_is_right(ie, cbc[ie], idel[ie], idmo[ie], tmor, tx);
    int id = mt_to_id_old[ie];
    renumbered &= mt_to_id[position] == id && ref_front_id[id] == nelt + position - ie;
    position += ich[id] == REFINED ? 8 : 1;
  }
  report_time(seconds, repeat * bytes, repeat * flops);
  printf("mesh: %d elements, %d mortar points, %d refined\n", nelt, nmor, refined);
  REPORT_HASH(tx, nelt * NXYZ);
  REPORT_HASH(mt_to_id, nelt + 7 * refined);
  REPORT_HASH(ref_front_id, nelt);
  check("sampled elements match the tensor product", transferred);
  check("each refined element has room for its children", renumbered);
}
