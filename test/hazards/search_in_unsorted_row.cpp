// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Each wanted column is searched from the start of its row. A merge gives the
// same answer only while both lists are sorted, and a few are not.
#include "../Inputs/support.h"
#include <utility>
#include <vector>

constexpr int Width = 8;
static volatile int size = 50000;
using Ints = std::vector<int>;

KERNEL void lookup(const Ints &ptr, const Ints &col, const Ints &want, Ints &found) {
  for (std::size_t r = 0; r + 1 < ptr.size(); r++) {
    for (int q = ptr[r]; q < ptr[r + 1]; q++) {
      int k = ptr[r];
      while (k < ptr[r + 1] && col[k] != want[q])
        k++;
      found[q] = k < ptr[r + 1] ? k : -1;
    }
  }
}

int main() {
  const int n = size;
  Ints ptr(n + 1), col(n * Width), want(n * Width), found(n * Width);
  for (int r = 0; r < n; r++) {
    ptr[r + 1] = ptr[r] + Width;
    for (int k = ptr[r]; k < ptr[r + 1]; k++) {
      col[k] = 2 * k + rnd(2);
      want[k] = rnd(4) ? col[k] : col[k] ^ 1;
    }
  }
  lookup(ptr, col, want, found);
  show("sorted", found);
  for (Ints *list : {&col, &want}) {
    const Ints saved = *list;
    for (int r = 777; r < n; r += 5000)
      std::swap((*list)[ptr[r + 1] - 2], (*list)[ptr[r + 1] - 1]);
    lookup(ptr, col, want, found);
    show("unsorted", found);
    *list = saved;
  }
  return 0;
}
