/* Integer sort: ranks n keys through 1024 buckets, again and again, changing two keys each time.
   The keys have a bell-shaped distribution over about n / 16 values. */
#include "../common/harness.h"

void rank_keys(int n, const int *key, int shift, int buckets, int *start, int *bucketed, int *rank);
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

enum { BUCKETS = 1024 };

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N");
  int n = option(&options, "n", 1 << 16, 1 << 23), repeat = repeat_option(&options, n, 1.1e8);
  int shift = 0;
  while (BUCKETS << shift < n / 16)
    shift++;
  int values = BUCKETS << shift;

  int *key = ZEROS(int, n), *bucketed = OUTPUT(int, n), *rank = OUTPUT(int, values);
  int *bucket_start = ZEROS(int, BUCKETS + 1);
  for (int i = 0; i < n; i++) {
    uint64_t bits = random_bits(i);
    uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    key[i] = (int)(sum * values >> 18);
  }

  double start = now();
  for (int r = 0; r < repeat; r++) {
    key[r % n] = r % values;
    key[n - 1 - r % n] = values - 1 - r % values;
    rank_keys(n, key, shift, BUCKETS, bucket_start, bucketed, rank);
  }
  report_time(now() - start, repeat * (16.0 * n + 4.0 * values), 0);

  int *count = ZEROS(int, values);
  for (int i = 0; i < n; i++)
    count[key[i]]++;
  bool right = true;
  for (int k = 0; k < values; k++)
    right &= rank[k] - (k ? rank[k - 1] : 0) == count[k];
  printf("keys: %d below %d\n", n, values);
  REPORT_HASH(bucketed, n);
  REPORT_HASH(rank, values);
  check("ranks match a direct count", right);
}
