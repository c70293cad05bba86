// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The source iterator lies just past the destination in one vector, so a
// gather with negative indices reads elements the loop itself writes.
#include "../Inputs/support.h"
#include <vector>

static volatile int size = 300000;
using Iterator = std::vector<double>::iterator;

KERNEL void gather(const std::vector<int> &idx, Iterator src, Iterator dst) {
  const int n = static_cast<int>(idx.size());
  for (int i = 0; i < n; i++)
    dst[i] = 0.5 * src[idx[i]] + i;
}

int main() {
  const int n = size;
  std::vector<int> idx(n);
  std::vector<double> pool(2 * n);
  for (double &v : pool)
    v = rnd(1 << 20);
  for (int round = 0; round < 6; round++) {
    for (int &j : idx)
      j = round > 0 && rnd(200) == 0 ? -1 - rnd(n) : rnd(n);
    gather(idx, pool.begin() + n, pool.begin());
    show(round == 0 ? "forward" : "negative", pool);
  }
  return 0;
}
