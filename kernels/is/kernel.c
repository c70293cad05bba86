#include "../common/harness.h"

#ifdef _OPENMP
#include "../common/shares.h"

static void distribute(int n, const int *key, int shift, int buckets, int *start, int *bucketed) {
  int *table = ZEROS(int, (size_t)omp_get_max_threads() * buckets);
#pragma omp parallel firstprivate(key, shift, bucketed)
  {
    int thread = omp_get_thread_num(), *next = table + (size_t)thread * buckets;
    int first = share_start(n, thread), last = share_start(n, thread + 1);
    for (int i = first; i < last; i++)
      next[key[i] >> shift]++;
#pragma omp barrier
    counts_to_cursors(buckets, table, start);
    for (int i = first; i < last; i++) {
      int k = key[i];
      bucketed[next[k >> shift]++] = k;
    }
  }
  free(table);
}
#else
/* A stable sort by the keys' high bits. */
static void distribute(int n, const int *key, int shift, int buckets, int *start, int *bucketed) {
  int *size = ZEROS(int, buckets), *next = ZEROS(int, buckets);
  for (int i = 0; i < n; i++)
    size[key[i] >> shift]++;
  start[0] = 0;
  for (int b = 0; b < buckets; b++) {
    next[b] = start[b];
    start[b + 1] = start[b] + size[b];
  }
  for (int i = 0; i < n; i++)
    bucketed[next[key[i] >> shift]++] = key[i];
  free(size);
  free(next);
}
#endif

/* rank[k] becomes the number of keys that are at most k. Each bucket holds 2^shift values. */
void rank_keys(int n, const int *key, int shift, int buckets, int *start, int *bucketed,
               int *rank) {
  distribute(n, key, shift, buckets, start, bucketed);
#pragma omp parallel for schedule(dynamic, 4)
  for (int b = 0; b < buckets; b++) {
    int low = b << shift, high = (b + 1) << shift;
    for (int k = low; k < high; k++)
      rank[k] = 0;
    for (int i = start[b]; i < start[b + 1]; i++)
      rank[bucketed[i]]++;
    rank[low] += start[b];
    for (int k = low + 1; k < high; k++)
      rank[k] += rank[k - 1];
  }
}
