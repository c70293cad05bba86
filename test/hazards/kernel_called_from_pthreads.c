// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// FLAGS: -pthread
// Several threads run the same histogram loop at once on their own data, so
// any scratch space or verdict kept per loop would be shared between them.
#include "../Inputs/support.h"
#include <pthread.h>

enum { N = 200000, BINS = 4096, JOBS = 4 };
static volatile int size = N;
static struct job {
  int key[N];
  long count[BINS];
} jobs[JOBS];
static pthread_barrier_t start;

KERNEL void histogram(int n, const int *key, long *count) {
  for (int i = 0; i < n; i++)
    count[key[i]] += i & 15;
}

static void *run(void *arg) {
  struct job *job = arg;
  pthread_barrier_wait(&start);
  for (int round = 0; round < 20; round++)
    histogram(size, job->key, job->count);
  return NULL;
}

int main(void) {
  pthread_t threads[JOBS];
  for (int j = 0; j < JOBS; j++)
    for (int i = 0; i < N; i++)
      jobs[j].key[i] = rnd(BINS >> j);
  histogram(size, jobs[0].key, jobs[0].count);
  show("alone", jobs[0].count, sizeof jobs[0].count);
  pthread_barrier_init(&start, NULL, JOBS);
  for (int j = 0; j < JOBS; j++)
    if (pthread_create(&threads[j], NULL, run, &jobs[j]) != 0)
      return 1;
  for (int j = 0; j < JOBS; j++) {
    pthread_join(threads[j], NULL);
    show("together", jobs[j].count, sizeof jobs[j].count);
  }
  return 0;
}
