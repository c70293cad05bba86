#include "kernel.h"

void transfer(int nelt, int (*cbc)[NSIDES], FacePoints *idel, MortarPoints *idmo,
              double qbnew[2][LX1][LX1 - 2], const double *tmor, double *tx) {
  double tmp[2][LX1][LX1];

#pragma omp parallel for schedule(static)
  for (int i = 0; i < nelt * NXYZ; i++)
    tx[i] = 0;

#pragma omp parallel for schedule(static) private(tmp)
  for (int ie = 0; ie < nelt; ie++) {
    for (int iface = 0; iface < NSIDES; iface++) {
      if (cbc[ie][iface] != NONCONFORMING) {
        for (int i = 0; i < LX1; i++)
          for (int col = 0; col < LX1; col++)
            tx[idel[ie][iface][i][col]] += tmor[idmo[ie][iface][0][0][i][col]];
        continue;
      }

      /* Join the patches along one direction... */
      for (int ije1 = 0; ije1 < 2; ije1++)
        for (int j = 0; j < LX1; j++) {
          tmp[ije1][j][0] = tmor[idmo[ie][iface][ije1][0][j][0]];
          tmp[ije1][j][LX1 - 1] = tmor[idmo[ie][iface][ije1][1][j][LX1 - 1]];
          for (int col = 1; col < LX1 - 1; col++) {
            tmp[ije1][j][col] = 0;
            for (int ije2 = 0; ije2 < 2; ije2++)
              for (int k = 0; k < LX1; k++)
                tmp[ije1][j][col] +=
                    qbnew[ije2][k][col - 1] * tmor[idmo[ie][iface][ije1][ije2][j][k]];
          }
        }

      /* ...and then along the other. */
      for (int col = 0; col < LX1; col++) {
        tx[idel[ie][iface][0][col]] += tmp[0][0][col];
        tx[idel[ie][iface][LX1 - 1][col]] += tmp[1][LX1 - 1][col];
        for (int ije1 = 0; ije1 < 2; ije1++)
          for (int i = 1; i < LX1 - 1; i++) {
            int il = idel[ie][iface][i][col];
            for (int j = 0; j < LX1; j++)
              tx[il] = tx[il] + qbnew[ije1][j][i - 1] * tmp[ije1][j][col];
          }
      }
    }
  }
}

void renumber(int nelt, const int *ich, const int *front, const int *mt_to_id_old, int *mt_to_id,
              int *ref_front_id) {
#pragma omp parallel for schedule(static) if (nelt > 2000)
  for (int miel = 0; miel < nelt; miel++) {
    int ntemp;
    if (ich[mt_to_id_old[miel]] == REFINED)
      ntemp = (front[miel] - 1) * 7;
    else
      ntemp = front[miel] * 7;
    int mielnew = miel + ntemp;
    mt_to_id[mielnew] = mt_to_id_old[miel];
    ref_front_id[mt_to_id_old[miel]] = nelt + ntemp;
  }
}
