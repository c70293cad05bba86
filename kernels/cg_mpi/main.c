/* Conjugate gradients under MPI, for a 27-point operator on an n^3 mesh. Each rank holds a block of
   rows, and receives the range of the vector that they read. Rank 0 reports. */
#include <mpi.h>

#include "../cg/solver.h"
#ifndef SEPARATE_KERNEL
#include "../cg/kernel.c"
#endif

typedef struct {
  int first, last;
} Range;

static int rank, ranks;
/* For each rank: the rows that it owns, and the columns that they read. */
static Range *owned, *needed;
static MPI_Request *requests;

static Range overlap(Range a, Range b) {
  return (Range){a.first > b.first ? a.first : b.first, a.last < b.last ? a.last : b.last};
}

static double sum_over_processes(double part) {
  double sum;
  MPI_Allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

static void exchange(double *vector) {
  int count = 0, base = needed[rank].first;
  for (int other = 0; other < ranks; other++) {
    Range in = overlap(needed[rank], owned[other]), out = overlap(needed[other], owned[rank]);
    if (other != rank && in.first < in.last)
      MPI_Irecv(vector + (in.first - base), in.last - in.first, MPI_DOUBLE, other, 0,
                MPI_COMM_WORLD, &requests[count++]);
    if (other != rank && out.first < out.last)
      MPI_Isend(vector + (out.first - base), out.last - out.first, MPI_DOUBLE, other, 0,
                MPI_COMM_WORLD, &requests[count++]);
  }
  for (int i = 0; i < count; i++)
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void share_rows(int n) {
  for (int r = 0; r < ranks; r++)
    owned[r] = (Range){(int)((long)n * r / ranks), (int)((long)n * (r + 1) / ranks)};
}

static Matrix own_rows(const Options *options) {
  if (!options->matrix) {
    Mesh mesh = cube(option(options, "n", 6, 60), 27, 1);
    share_rows(mesh_size(mesh));
    return mesh_rows(mesh, owned[rank].first, owned[rank].last);
  }
  Matrix whole = definite_file_matrix(options->matrix);
  share_rows(whole.rows);
  const int *ptr = whole.ptr + owned[rank].first;
  int rows = owned[rank].last - owned[rank].first;
  Matrix a = new_matrix(rows, whole.cols, ptr[rows] - ptr[0]);
  for (int i = 0; i <= rows; i++)
    a.ptr[i] = ptr[i] - ptr[0];
  memcpy(a.col, whole.col + ptr[0], entries(a) * sizeof *a.col);
  memcpy(a.val, whole.val + ptr[0], entries(a) * sizeof *a.val);
  free_matrix(whole);
  return a;
}

/* Numbers the columns from the first one that this rank reads. */
static void localise(Matrix *a) {
  Range reads = owned[rank];
  for (int j = 0; j < entries(*a); j++) {
    reads.first = a->col[j] < reads.first ? a->col[j] : reads.first;
    reads.last = a->col[j] >= reads.last ? a->col[j] + 1 : reads.last;
  }
  for (int j = 0; j < entries(*a); j++)
    a->col[j] -= reads.first;
  a->cols = reads.last - reads.first;
  MPI_Allgather(&reads, 2, MPI_INT, needed, 2, MPI_INT, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int threading;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  owned = ZEROS(Range, ranks);
  needed = ZEROS(Range, ranks);
  requests = ZEROS(MPI_Request, 2 * ranks);
  Matrix a = own_rows(&options);
  int n = a.cols, iterations = 0;
  double total = sum_over_processes(entries(a));
  int repeat = option(&options, "repeat", 1, (int)ceil(5e6 / (total + 100)));
  localise(&a);
  Solver solver = new_solver(a, owned[rank].first - needed[rank].first, owned[rank].first);
  double bytes = sum_over_processes(iteration_bytes(a));
  double flops = sum_over_processes(iteration_flops(a));

  double start = now();
  for (int r = 0; r < repeat; r++)
    iterations = solve(&solver);
  double seconds = now() - start;

  bool right = converged(&solver);
  double *x = ZEROS(double, n);
  int *counts = ZEROS(int, ranks), *firsts = ZEROS(int, ranks);
  for (int r = 0; r < ranks; r++) {
    firsts[r] = owned[r].first;
    counts[r] = owned[r].last - owned[r].first;
  }
  MPI_Gatherv(solver.x, a.rows, MPI_DOUBLE, x, counts, firsts, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0) {
    report_time(seconds, bytes * iterations * repeat, flops * iterations * repeat);
    printf("matrix: %d by %d, %.0f entries, on %d ranks\n", n, n, total, ranks);
    printf("iterations: %d\n", iterations);
    REPORT_HASH(x, n);
    check("the true residual meets the tolerance", right);
  }
}
