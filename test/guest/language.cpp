// Thread-local data, large frames, volatile, atomics, exceptions and longjmp mean what they did,
// and the team still works after a loop was left by a jump.
// RUN: %same %s | FileCheck %s
// CHECK: language.cpp:[[#@LINE+15]]: parallel=3

#include <atomic>
#include <csetjmp>
#include <cstdio>
#include <vector>

constexpr int size = 1 << 16;
thread_local double factor = 1;
// The C library takes this out of each thread's stack.
thread_local char ballast[6 << 20];
static std::jmp_buf escape;

#define KERNEL(name) __attribute__((noinline)) void name(double *a, const int *perm, int n)
KERNEL(plain) {
  for (int i = 0; i < n; i++)
    a[perm[i]] = 0.5 * a[perm[i]] + i;
}

KERNEL(thread_local_factor) {
  for (int i = 0; i < n; i++)
    a[perm[i]] *= factor;
}

KERNEL(large_frame) {
  for (int i = 0; i < n; i++) {
    double work[6 << 17];
    int at = perm[i] * 11;
    work[at] = a[perm[i]];
    work[at + 1] = i;
    a[perm[i]] = work[at + (i & 1)] + work[at];
  }
}

KERNEL(volatile_counter) {
  static volatile int counter;
  for (int i = 0; i < n; i++)
    a[perm[i]] += counter = counter + 1;
}

KERNEL(atomic_ticket) {
  static std::atomic<int> ticket;
  for (int i = 0; i < n; i++)
    a[perm[i]] += ticket.fetch_add(1, std::memory_order_relaxed);
}

KERNEL(throws) {
  for (int i = 0; i < n; i++) {
    if (perm[i] == 1000)
      throw i;
    a[perm[i]] += 1;
  }
}

KERNEL(jumps) {
  for (int i = 0; i < n; i++) {
    if (perm[i] == 2000)
      std::longjmp(escape, 1);
    a[perm[i]] += 2;
  }
}

#pragma clang optimize off

int main() {
  std::vector<double> a(size, 1);
  std::vector<int> perm(size);
  for (int i = 0; i < size; i++)
    perm[i] = i * 5 % size;
  factor = 3 + ballast[0];
  for (auto kernel : {plain, thread_local_factor, large_frame, volatile_counter, atomic_ticket,
                      throws, plain, jumps, plain}) {
    try {
      if (!setjmp(escape))
        kernel(a.data(), perm.data(), size);
    } catch (int at) {
      std::printf("thrown at %d\n", at);
    }
    double sum = 0;
    for (double value : a)
      sum = 0.999999 * sum + value;
    std::printf("%a\n", sum);
  }
}
