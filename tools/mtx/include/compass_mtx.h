/* Reads Matrix Market files, plain or gzipped. Link with -lcompass_mtx. */
#ifndef COMPASS_MTX_H
#define COMPASS_MTX_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  COMPASS_MTX_REAL,
  COMPASS_MTX_INTEGER,
  COMPASS_MTX_COMPLEX,
  COMPASS_MTX_PATTERN
} compass_mtx_field;

typedef enum {
  COMPASS_MTX_GENERAL,
  COMPASS_MTX_SYMMETRIC,
  COMPASS_MTX_SKEW_SYMMETRIC,
  COMPASS_MTX_HERMITIAN
} compass_mtx_symmetry;

/* Compressed sparse rows, counted from 0, with both triangles stored. Each row's columns increase
   strictly: repeated entries are summed. */
typedef struct {
  const char *error; /* "FILE:LINE: what is wrong", or null if the rest is valid */
  int32_t rows, cols;
  const int32_t *ptr; /* rows + 1 offsets into idx, val and imag */
  const int32_t *idx;
  const double *val;  /* an entry of a pattern file counts as 1 */
  const double *imag; /* null unless the field is complex */
  compass_mtx_field field;
  compass_mtx_symmetry symmetry;
} compass_mtx;

/* Never returns null: check `error`, and free the result either way. */
const compass_mtx *compass_mtx_read(const char *path);
void compass_mtx_free(const compass_mtx *matrix);

#ifdef __cplusplus
}
#endif

#endif
