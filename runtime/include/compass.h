/* Optional promises to compass. Under any other compiler they do nothing.
 *
 * Each takes a pointer to an array of integers and, where it has one, a number of elements. A
 * false promise makes the program wrong; COMPASS_MODE=verify checks them all. */
#ifndef COMPASS_H
#define COMPASS_H

#if defined(__clang__) && defined(__x86_64__) && defined(__linux__)

#ifdef __cplusplus
extern "C++" {
template <class T> inline long compass_element_(const volatile T *) {
  return (T(-1) < T(1) ? -1L : 1L) * long(sizeof(T));
}
}
#define COMPASS_ELEMENT_(p) compass_element_(p)
#define COMPASS_ADDRESS_(p) reinterpret_cast<long>(p)
#define COMPASS_COUNT_(n) static_cast<long>(n)
#else
#define COMPASS_ELEMENT_(p) (((__typeof__(*(p)))-1 < 1 ? -1L : 1L) * (long)sizeof *(p))
#define COMPASS_ADDRESS_(p) ((long)(p))
#define COMPASS_COUNT_(n) ((long)(n))
#endif

#define COMPASS_PROMISE_(kind, p, n)                                                               \
  do {                                                                                             \
    long compass_at_ = COMPASS_ADDRESS_(p), compass_count_ = COMPASS_COUNT_(n);                    \
    (void)__builtin_annotation(compass_at_, "compass.array");                                      \
    (void)__builtin_annotation(COMPASS_ELEMENT_(p), "compass.element");                            \
    (void)__builtin_annotation(compass_count_, kind);                                              \
  } while (0)

/* Leave the next loop as it is. */
#define COMPASS_SERIAL _Pragma("clang loop pipeline(disable)")

#else

#define COMPASS_PROMISE_(kind, p, n) ((void)(p), (void)(n))
#define COMPASS_SERIAL

#endif

/* p[0] <= p[1] <= ... <= p[n - 1], until the array is next written. */
#define COMPASS_MONOTONE(p, n) COMPASS_PROMISE_("compass.monotone", p, n)

/* No two of p[0] ... p[n - 1] are equal, until the array is next written. */
#define COMPASS_INJECTIVE(p, n) COMPASS_PROMISE_("compass.injective", p, n)

/* p[0] ... p[n - 1] are neither written nor freed until COMPASS_THAW(p), so checks and schedules
 * that depend on them can be reused. compass must compile the thaw too. */
#define COMPASS_FREEZE(p, n) COMPASS_PROMISE_("compass.freeze", p, n)
#define COMPASS_THAW(p) COMPASS_PROMISE_("compass.thaw", p, 0)

#endif
