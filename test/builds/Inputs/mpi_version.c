// Says which MPI the program was linked with.
#include <mpi.h>
#include <stdio.h>

__attribute__((constructor)) static void introduce(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length;
  MPI_Get_library_version(version, &length);
  puts(version);
}
