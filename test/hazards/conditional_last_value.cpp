// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// Two scalars are assigned only on a match and read after the loop. The last
// match may be in the final iteration, early in the range, or absent.
#include "../Inputs/support.h"
#include <cstdio>
#include <vector>

static volatile int size = 400000;

struct Match {
  int where;
  double value;
};

KERNEL Match scale_and_find(double limit, const std::vector<int> &idx, const std::vector<double> &x,
                            std::vector<double> &y) {
  const int n = static_cast<int>(idx.size());
  int where = -1;
  double value = -1;
  for (int i = 0; i < n; i++) {
    const double t = x[idx[i]];
    y[i] = 2 * t;
    if (t > limit) {
      where = i;
      value = t;
    }
  }
  return {where, value};
}

int main() {
  const int n = size;
  std::vector<int> idx(n);
  std::vector<double> x(n), y(n);
  for (int i = 0; i < n; i++) {
    idx[i] = n - 1 - i;
    x[i] = i + rnd(1000) / 1000.0;
  }
  for (double limit : {-1.0, 0.55 * n, 0.9 * n, n - 1.0, 2.0 * n}) {
    const Match last = scale_and_find(limit, idx, x, y);
    std::printf("last %d %a\n", last.where, last.value);
  }
  show("y", y);
  return 0;
}
