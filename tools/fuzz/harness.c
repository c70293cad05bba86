// Runs the programs of a batch, from the one that the argument numbers, and prints a line for each.
#include "harness.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_ARRAYS = 4096, SECONDS_FOR_A_PROGRAM = 60, STALL_MICROSECONDS = 200 };

jmp_buf bailed_out;
static struct {
  struct array array;
  char *mapping;
  size_t bytes;
  int stalls;
} held[MOST_ARRAYS];
static int held_count, may_stall;
static uint64_t state, checksum;

static long below(long bound) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return bound > 0 ? (long)((state >> 32) * (uint64_t)bound >> 32) : 0;
}

static long clamp(long value, long low, long high) {
  return value < low ? low : value > high ? high : value;
}

static size_t element_size(enum kind kind) {
  return kind == F32 ? 4 : kind == F64 ? 8 : (size_t)1 << kind % 4;
}

void *address(const struct array *a, long at) {
  return (char *)a->data + at * element_size(a->kind);
}

static long get(const struct array *a, long at) {
  uint64_t bits = 0;
  int unused = 64 - 8 * (int)element_size(a->kind);
  memcpy(&bits, address(a, at), element_size(a->kind));
  return (a->kind <= I64 ? (int64_t)(bits << unused) >> unused : (int64_t)bits) - a->bias;
}

static void set(const struct array *a, long at, long value) {
  value += a->bias;
  memcpy(address(a, at), &value, element_size(a->kind));
}

static void set_real(const struct array *a, long at, double value) {
  if (a->kind == F32)
    *(float *)address(a, at) = (float)value;
  else
    *(double *)address(a, at) = value;
}

static void swap(const struct array *a, long i, long j) {
  long first = get(a, i);
  set(a, i, get(a, j));
  set(a, j, first);
}

struct array allocate(enum kind kind, long length, long room, long bias, long high,
                      enum fence fence) {
  struct array a = {NULL, kind, length, room, bias, high};
  size_t used = room * element_size(kind), open = (used + PAGE - 1) / PAGE * PAGE;
  char *mapping = mmap(NULL, open + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (held_count == MOST_ARRAYS || mapping == MAP_FAILED ||
      mprotect(mapping + PAGE, open, PROT_READ | PROT_WRITE) != 0) {
    fputs("no room for an array\n", stderr);
    abort();
  }
  a.data = mapping + PAGE + (fence == FENCE_AFTER ? open - used : 0);
  held[held_count].array = a;
  held[held_count].mapping = mapping;
  held[held_count].stalls = 0;
  held[held_count++].bytes = open + 2 * PAGE;
  return a;
}

// Increasing values that end at `high`, with no repeats if the range allows.
static void fill_rising(const struct array *a, long from, long to) {
  long count = to - from, span = a->high + 1;
  for (long i = 0; i < count; i++) {
    long first = i * span / count, next = (i + 1) * span / count;
    set(a, from + i, i == count - 1 ? a->high : first + below(next - first));
  }
}

static void shuffle(const struct array *a) {
  for (long i = 1; i < a->length; i++)
    swap(a, i, below(i + 1));
}

// Starts from equal rows, and moves entries from one row to another.
static void fill_rows(const struct array *a, long width) {
  long rows = a->length - 1;
  for (long r = 1; r <= rows; r++)
    set(a, r, a->high / rows);
  for (long move = 0; move < 2 * rows; move++) {
    long from = 1 + below(rows), to = 1 + below(rows), moved = below(get(a, from) + 1);
    if (get(a, to) + moved <= width) {
      set(a, from, get(a, from) - moved);
      set(a, to, get(a, to) + moved);
    }
  }
  set(a, 0, 0);
  for (long r = 1; r <= rows; r++)
    set(a, r, get(a, r) + get(a, r - 1));
}

// Each run of longer rows is followed by one of rows that are shorter by as much.
static void fill_stretches(const struct array *a) {
  long rows = a->length - 1, mean = a->high / rows;
  set(a, 0, 0);
  for (long r = 0; r < rows;) {
    long run = clamp(1 + below(60), 0, (rows - r) / 2), more = run ? below(mean + 1) : 0;
    for (long i = 0; i < (run ? 2 * run : 1); i++, r++)
      set(a, r + 1, get(a, r) + mean + (i < run ? more : -more));
  }
}

static void fill_starts(const struct array *a, const struct array *keys) {
  for (long i = 0; i < keys->length; i++)
    set(a, get(keys, i) + 1, get(a, get(keys, i) + 1) + 1);
  for (long key = 1; key < a->length; key++)
    set(a, key, get(a, key) + get(a, key - 1));
}

// Some diagonals start near `high`, after which they go on from 0.
static void fill_diagonals(const struct array *a, long from, long to, int goes_on) {
  for (long k = from; k < to; k++)
    if (goes_on)
      set(a, k, (get(a, k - (to - from)) + 1) % (a->high + 1));
    else if (!below(16))
      set(a, k, clamp(a->high - below(16), 0, a->high));
}

static void fill_by_row(const struct array *a, enum pattern pattern, long width,
                        const struct array *pointers) {
  long rows = pointers ? pointers->length - 1 : a->length / width, reach = 1 + below(a->high);
  for (long r = 0, last_length = 0; r < rows; r++) {
    long from = pointers ? get(pointers, r) : r * width;
    long to = pointers ? get(pointers, r + 1) : from + width;
    if (pattern == SORTED)
      fill_rising(a, from, to);
    else if (pattern == DIAGONALS)
      fill_diagonals(a, from, to, to - from == last_length && below(50));
    else if (pattern == TRIANGLE)
      for (long k = from, key = r; k < to; k++, key += 1 + below(2))
        set(a, k, clamp(key, 0, a->high));
    else
      for (long k = from; k < to; k++)
        set(a, k, clamp(r + (pattern == LOWER ? -1 : 1) * (1 + below(reach)), 0, a->high));
    last_length = to - from;
  }
}

// The value of an entry, before any pass over the whole array.
static long first_value(const struct array *a, enum pattern pattern, long width, long i) {
  long on_line = a->length > 1 ? i * a->high / (a->length - 1) : 0;
  switch (pattern) {
  case ZERO:
  case STARTS:
    return 0;
  case UNMARKED:
    return -1;
  case NEARBY:
    return clamp(on_line + below(9) - 4, 0, a->high);
  case RUNS:
    return on_line / 3 * 3;
  case SPACED:
    return on_line;
  case PREFIX:
    return i < width && below(5);
  default:
    return below(a->high + 1);
  }
}

void fill(const struct array *a, enum pattern pattern, long width, const struct array *source,
          int seed) {
  state = (uint64_t)(seed + 1) * 0x9e3779b97f4a7c15u + a->length;
  for (long i = 0; i < a->length; i++)
    if (a->kind >= F32)
      set_real(a, i, pattern == ZERO ? 0 : (1 + below(1000)) / 1009.0 / (1 << below(6)));
    else
      set(a, i, first_value(a, pattern, width, i));
  if (pattern == SHUFFLED || pattern == RISING || pattern == FALLING || pattern == HOLES)
    fill_rising(a, 0, a->length);
  if (pattern == SHUFFLED || pattern == HOLES || (pattern == SPACED && below(2)))
    shuffle(a);
  for (long i = 0; pattern == FALLING && i < a->length / 2; i++)
    swap(a, i, a->length - 1 - i);
  for (long i = 0; pattern == HOLES && i < a->length / 5; i++)
    set(a, below(a->length), -1);
  if (pattern == ROWS)
    fill_rows(a, width);
  if (pattern == STRETCHES)
    fill_stretches(a);
  if (pattern == STARTS)
    fill_starts(a, source);
  if (pattern >= LOWER)
    fill_by_row(a, pattern, width, source);
}

void spoil(const struct array *a, enum fault fault, long at) {
  if (a->kind >= F32) {
    set_real(a, at, 1);
    return;
  }
  long beside = at ? at - 1 : a->length > 1;
  switch (fault) {
  case REPEAT:
    return set(a, at, get(a, beside));
  case REPEAT_FAR:
    return set(a, at, get(a, (at + a->length / 2) % a->length));
  case SWAP:
    return swap(a, at, beside);
  case REWIND:
    return set(a, at, clamp(get(a, beside) + (at ? -1 : 1), 0, a->high));
  case DECREMENT:
    return set(a, at, clamp(get(a, at) - 1, 0, a->high));
  case NEGATE:
    return set(a, at, -get(a, at));
  case HIGHEST:
    return set(a, at, a->high);
  case LOWEST:
    return set(a, at, 0);
  case ANY:
    return set(a, at, below(a->high + 1));
  }
}

void copy_bytes(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }

void bail_out(void) { longjmp(bailed_out, 1); }

void stall_at(const struct array *a) {
  for (int n = 0; n < held_count; n++)
    held[n].stalls |= may_stall && held[n].array.data == a->data;
}

static void set_access(int n, int access) {
  if (held[n].stalls && mprotect(held[n].mapping + PAGE, held[n].bytes - 2 * PAGE, access) != 0)
    abort();
}

static void on_fault(int number, siginfo_t *info, void *context) {
  (void)context;
  int saved = errno;
  for (int n = 0; n < held_count; n++)
    if (held[n].stalls &&
        (uintptr_t)info->si_addr - (uintptr_t)(held[n].mapping + PAGE) < held[n].bytes - 2 * PAGE) {
      set_access(n, PROT_READ | PROT_WRITE);
      if (syscall(SYS_gettid) == getpid())
        usleep(STALL_MICROSECONDS);
      errno = saved;
      return;
    }
  // A real fault, which happens again on return and ends the process.
  signal(number, SIG_DFL);
}

void prepare(void) {
  for (int n = 0; n < held_count; n++)
    set_access(n, PROT_NONE);
  errno = EINTR;
}

static void mix(uint64_t word) {
  checksum = (checksum ^ checksum >> 29 ^ word) * 0x9e3779b97f4a7c15u + 1;
}

void absorb(void) {
  mix(errno);
  for (int n = 0; n < held_count; n++) {
    const struct array *a = &held[n].array;
    set_access(n, PROT_READ | PROT_WRITE);
    for (long i = 0; i < a->room; i++) {
      if (a->kind < F32) {
        mix(get(a, i));
        continue;
      }
      // The payloads of NaNs may differ.
      double value = a->kind == F32 ? *(float *)address(a, i) : *(double *)address(a, i);
      uint64_t bits;
      memcpy(&bits, &value, sizeof bits);
      mix(isnan(value) ? 1 : bits);
    }
  }
}

int main(int argc, char **argv) {
  may_stall = getenv("FUZZ_STALL") != NULL;
  if (may_stall)
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  for (int number = argc > 1 ? atoi(argv[1]) : 0; programs[number]; number++) {
    alarm(SECONDS_FOR_A_PROGRAM);
    checksum = 0;
    programs[number]();
    printf("%016llx\n", (unsigned long long)checksum);
    fflush(stdout);
    for (; held_count; held_count--)
      munmap(held[held_count - 1].mapping, held[held_count - 1].bytes);
  }
  return 0;
}
