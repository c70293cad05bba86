// What generated programs share: their data, its faults, and a checksum of everything they write.
#ifndef COMPASS_FUZZ_HARNESS_H
#define COMPASS_FUZZ_HARNESS_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct double_record {
  double f0, f1, f2;
};
struct float_record {
  float f0, f1, f2;
};

enum kind { I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 };

// The side of an array that touches an inaccessible page.
enum fence { FENCE_AFTER, FENCE_BEFORE };

// Integers run from 0 to `high`, and are stored with `bias` added. Storage for `room` elements lets
// another array start inside this one.
struct array {
  void *data;
  enum kind kind;
  long length, room, bias, high;
};

enum pattern {
  ZERO,
  RANDOM,
  NEARBY,   // Repeats, close to a line from 0 to `high`.
  RUNS,     // Never decreasing.
  SHUFFLED, // No repeats.
  RISING,
  FALLING,
  SPACED,    // Equal steps from 0 to `high`, shuffled or not.
  HOLES,     // No repeats, apart from -1.
  UNMARKED,  // All -1.
  PREFIX,    // Flags, all clear from `width` on.
  ROWS,      // Pointers from 0 to `high`, at most `width` apart.
  STRETCHES, // The same, with runs of equal rows.
  STARTS,    // Where each key of `source` starts once they are sorted.
  // The rest hold within each row of `source`, or else within each `width` entries.
  LOWER, // Less than the row's number.
  UPPER, // More than the row's number.
  SORTED,
  TRIANGLE, // Sorted, and close together from the row's number on.
  DIAGONALS // Mostly those of the row before plus one, if that is as long.
};

// A change to one entry.
enum fault { REPEAT, REPEAT_FAR, SWAP, REWIND, DECREMENT, NEGATE, HIGHEST, LOWEST, ANY };

struct array allocate(enum kind kind, long length, long room, long bias, long high, enum fence);
void *address(const struct array *a, long at);
void fill(const struct array *a, enum pattern, long width, const struct array *source, int seed);
void spoil(const struct array *a, enum fault, long at);

// With FUZZ_STALL set, the main thread pauses when it first touches the array in a call. Later
// chunks of a loop then overtake the first.
void stall_at(const struct array *a);

// For kernels, which cannot see into them.
void copy_bytes(void *to, const void *from, size_t bytes);
_Noreturn void bail_out(void);

extern jmp_buf bailed_out;
// Arms the pauses, and sets errno to a value that no kernel does.
void prepare(void);
// Adds errno and every array to the program's checksum.
void absorb(void);

#define CALL(call)                                                                                 \
  prepare();                                                                                       \
  if (!setjmp(bailed_out))                                                                         \
    call;                                                                                          \
  absorb()

// The driver's list, which ends with NULL.
extern void (*const programs[])(void);

#endif
