/* What every program shares: its command line, memory, random numbers, and reporting.

   Usage: PROGRAM [small|large] [NAME=NUMBER...] [MATRIX.mtx]

   Results and checks go to stdout, which is the same on every run. The timed section's seconds,
   bytes and floating-point operations go to stderr. A failed check exits with 1, bad input with 2.
 */
#ifndef KERNELS_HARNESS_H
#define KERNELS_HARNESS_H

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__attribute__((noreturn, format(printf, 1, 2))) static inline void refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(2);
}

typedef struct {
  int argc;
  char **argv;
  bool large;
  const char *matrix; /* or null */
} Options;

/* `usage` lists what the program takes, such as "n=N repeat=N MATRIX". */
static inline Options parse_options(int argc, char **argv, const char *usage) {
  Options options = {argc, argv, false, NULL};
  for (int i = 1; i < argc; i++) {
    const char *word = argv[i];
    size_t name = strspn(word, "abcdefghijklmnopqrstuvwxyz");
    bool known = true;
    if (!strcmp(word, "small") || !strcmp(word, "large")) {
      options.large = word[0] == 'l';
    } else if (word[name] == '=') {
      known = false;
      for (const char *at = usage; *at; at++)
        known |= (at == usage || at[-1] == ' ') && !strncmp(at, word, name + 1);
    } else {
      known = word[0] != '-' && strstr(usage, "MATRIX") && !options.matrix;
      options.matrix = word;
    }
    if (!known)
      refuse("unexpected '%s'; the arguments are small, large, %s", word, usage);
  }
  return options;
}

/* The number given as NAME=NUMBER, or else the default for the chosen size. */
static inline int option(const Options *options, const char *name, int small, int large) {
  size_t length = strlen(name);
  for (int i = options->argc - 1; i > 0; i--) {
    const char *word = options->argv[i];
    if (!strncmp(word, name, length) && word[length] == '=') {
      char *end;
      long value = strtol(word + length + 1, &end, 10);
      if (*end || value < 1 || value > INT_MAX)
        refuse("'%s': expected a whole number from 1 to %d", word, INT_MAX);
      return (int)value;
    }
  }
  return options->large ? large : small;
}

/* How often to call the kernel. A large run does about `total` work, whatever its input. */
static inline int repeat_option(const Options *options, double work_per_call, double total) {
  return option(options, "repeat", 4, (int)ceil(total / (work_per_call + 100)));
}

/* A count that the programs' `int` indices can hold. */
static inline int fits_int(double count) {
  if (count >= INT_MAX)
    refuse("the problem needs %.0f elements in one array, and the limit is %d", count, INT_MAX - 1);
  return (int)count;
}

static inline void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory)
    refuse("not enough memory for %zu elements of %zu bytes", count, size);
  return memory;
}

/* For large outputs: takes their page faults before the timed section. */
static inline void *allocate_output(size_t count, size_t size) {
  return memset(allocate(count, size), 0xff, count * size);
}

#define ZEROS(type, count) ((type *)allocate(count, sizeof(type)))
#define OUTPUT(type, count) ((type *)allocate_output(count, sizeof(type)))

/* The `index`th number of a fixed random sequence (SplitMix64). */
static inline uint64_t random_bits(uint64_t index) {
  uint64_t z = (index + 1) * 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  return z ^ z >> 31;
}

/* In [0, 1). Each `stream` is a sequence of its own. */
static inline double random_unit(int stream, uint64_t index) {
  return (double)(int64_t)(random_bits(((uint64_t)stream << 56) + index) >> 11) * 0x1p-53;
}

/* Values in [0.5, 1.5). */
static inline double *random_vector(int stream, size_t count) {
  double *x = ZEROS(double, count);
  for (size_t i = 0; i < count; i++)
    x[i] = 0.5 + random_unit(stream, i);
  return x;
}

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* `bytes` is the least that the timed section must move, and `flops` the arithmetic it needs. */
static inline void report_time(double seconds, double bytes, double flops) {
  fprintf(stderr, "seconds=%.6f bytes=%.0f flops=%.0f\n", seconds, bytes, flops);
}

/* Each step is a bijection of the hash, so a change to any one word changes the result. */
static inline void report_hash(const char *name, const void *data, size_t bytes) {
  const char *at = (const char *)data;
  uint64_t hash = bytes, word;
  for (; bytes >= sizeof word; at += sizeof word, bytes -= sizeof word) {
    memcpy(&word, at, sizeof word);
    hash = ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15u;
  }
  word = 0;
  memcpy(&word, at, bytes);
  printf("hash %s: %016" PRIx64 "\n", name, random_bits(hash ^ word));
}

#define REPORT_HASH(array, count) report_hash(#array, array, (size_t)(count) * sizeof *(array))

static inline void check(const char *claim, bool holds) {
  printf("check %s: %s\n", claim, holds ? "ok" : "FAILED");
  if (!holds)
    exit(1);
}

/* A sum, and the sum of its terms' sizes, which bounds its rounding error. */
typedef struct {
  double value, size;
} Sum;

static inline void add_term(Sum *sum, double term) {
  sum->value += term;
  sum->size += fabs(term);
}

static inline bool agrees(Sum sum, double value) {
  return fabs(sum.value - value) <= 1e-10 * sum.size;
}

#endif
