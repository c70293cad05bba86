// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// vector::at throws part of the way through. Every earlier iteration must have
// taken effect, and no later one.
#include "../Inputs/support.h"
#include <stdexcept>
#include <vector>

static volatile int size = 400000;

KERNEL void accumulate(const std::vector<int> &idx, const std::vector<double> &x,
                       std::vector<double> &y) {
  for (std::size_t i = 0; i < idx.size(); i++)
    y[i] += x.at(idx[i]);
}

int main() {
  const int n = size;
  std::vector<int> idx(n);
  std::vector<double> x(n), y(n);
  for (int i = 0; i < n; i++) {
    idx[i] = rnd(n);
    x[i] = 1 + rnd(1000);
  }
  for (int bad : {-1, n - 1, n / 2 + 17, n / 5, 0}) {
    if (bad >= 0)
      idx[bad] = n;
    try {
      accumulate(idx, x, y);
      show("complete", y);
    } catch (const std::out_of_range &) {
      show("partial", y);
    }
  }
  return 0;
}
