#ifndef UA_KERNEL_H
#define UA_KERNEL_H

enum { LX1 = 5, NXYZ = LX1 * LX1 * LX1, NSIDES = 6, NONCONFORMING = 3, REFINED = 4 };

/* The element points on each face. Points on edges lie on several faces of their element. */
typedef int FacePoints[NSIDES][LX1][LX1];
/* The mortar points on each face: 2 by 2 patches if it is nonconforming, or else only the first. */
typedef int MortarPoints[NSIDES][2][2][LX1][LX1];

/* Maps the mortar values `tmor` to the element values `tx`. qbnew[half][j][i - 1] is the weight
   of a half edge's point j in the whole edge's inner point i. */
void transfer(int nelt, int (*cbc)[NSIDES], FacePoints *idel, MortarPoints *idmo,
              double qbnew[2][LX1][LX1 - 2], const double *tmor, double *tx);

/* Makes room in the Morton order for the 7 new children of each refined element.
   front[m] counts the refined elements among positions 0 to m. */
void renumber(int nelt, const int *ich, const int *front, const int *mt_to_id_old, int *mt_to_id,
              int *ref_front_id);

#endif
