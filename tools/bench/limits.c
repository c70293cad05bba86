/* Measures what the machine allows with all its threads: bytes and operations a second. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__AVX512F__)
typedef double Vector __attribute__((vector_size(64)));
#elif defined(__AVX__)
typedef double Vector __attribute__((vector_size(32)));
#else
typedef double Vector __attribute__((vector_size(16)));
#endif

enum { BYTES = 1 << 28, VECTORS = BYTES / sizeof(Vector), CHAINS = 12, STEPS = 1 << 21, TRIES = 6 };

static volatile double sink;

static void consume(Vector value) {
  double sum = 0;
  for (size_t lane = 0; lane < sizeof value / sizeof sum; lane++)
    sum += value[lane];
#pragma omp atomic
  sink += sum;
}

/* Each probe returns the amount of work that it did. */
static double read_streams(Vector *data) {
  enum { PART = VECTORS / 4 };
#pragma omp parallel
  {
    Vector sum = {0};
#pragma omp for schedule(static)
    for (int i = 0; i < PART; i++)
      sum += (data[i] + data[i + PART]) + (data[i + 2 * PART] + data[i + 3 * PART]);
    consume(sum);
  }
  return BYTES;
}

static double update_in_place(Vector *data) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < VECTORS; i++)
    data[i] += 1;
  return 2.0 * BYTES;
}

static double multiply_add(Vector *data) {
#pragma omp parallel
  {
    Vector chain[CHAINS];
    for (int c = 0; c < CHAINS; c++)
      chain[c] = data[c];
    for (int step = 0; step < STEPS; step++)
      for (int c = 0; c < CHAINS; c++)
        chain[c] = chain[c] * 0.999 + 0.5;
    for (int c = 0; c < CHAINS; c++)
      consume(chain[c]);
  }
  return 2.0 * omp_get_max_threads() * STEPS * CHAINS * sizeof(Vector) / sizeof(double);
}

static double best_rate(double (*probe)(Vector *), Vector *data) {
  double best = 0;
  for (int attempt = 0; attempt < TRIES; attempt++) {
    double start = omp_get_wtime(), work = probe(data), rate = work / (omp_get_wtime() - start);
    best = rate > best ? rate : best;
  }
  return best;
}

int main(void) {
  Vector *data = aligned_alloc(sizeof(Vector), BYTES);
  if (!data) {
    perror("limits");
    return 1;
  }
#pragma omp parallel for schedule(static)
  for (int i = 0; i < VECTORS; i++)
    data[i] = (Vector){1};
  double reading = best_rate(read_streams, data), updating = best_rate(update_in_place, data);
  printf("%.0f %.0f\n", reading > updating ? reading : updating, best_rate(multiply_add, data));
  free(data);
}
