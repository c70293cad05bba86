// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The scatter never reads its destination, but keys repeat and the value of
// the latest iteration is the one that must remain.
#include "../Inputs/support.h"
#include <numeric>
#include <vector>

static volatile int size = 400000;

KERNEL void record(const std::vector<int> &key, const std::vector<double> &reading,
                   std::vector<double> &latest) {
  for (std::size_t i = 0; i < key.size(); i++)
    latest[key[i]] = reading[i];
}

int main() {
  const int n = size;
  std::vector<int> key(n);
  std::vector<double> reading(n), latest(n);
  std::iota(key.rbegin(), key.rend(), 0);
  for (double &r : reading)
    r = rnd(1 << 20) / 3.0;
  record(key, reading, latest);
  show("unique", latest);
  for (int range = n; range > n / 20; range -= n / 20) {
    for (int &k : key)
      k = rnd(range);
    record(key, reading, latest);
    show("repeated", latest);
  }
  return 0;
}
