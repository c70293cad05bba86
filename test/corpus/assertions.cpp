// RUN: %same -O2 %s | %verdicts %s
// FLAGS: -D_GLIBCXX_ASSERTIONS
// With the library's assertions on, every subscript is a way out of the loop.
#include "Inputs/data.h"
#include <vector>

using Ints = std::vector<int>;
using Reals = std::vector<double>;

KERNEL void scatter(const Ints &to, const Reals &x, Reals &y) {
  // EXPECT: Guarded
  for (std::size_t i = 0; i < to.size(); ++i)
    y[to[i]] *= x[i];
}

KERNEL void product(const Ints &ptr, const Ints &col, const Reals &val, const Reals &x, Reals &y) {
  // EXPECT: Guarded
  for (std::size_t r = 0; r < y.size(); ++r)
    for (int k = ptr[r]; k < ptr[r + 1]; ++k)
      y[r] += val[k] * x[col[k]];
}

KERNEL void update(double a, const Reals &x, Reals &y) {
  // EXPECT: Guarded
  for (std::size_t i = 0; i < y.size(); ++i)
    y[i] += a * x[i];
}

SETUP int main() {
  make_inputs();
  Ints order(perm, perm + N), start(ptr, ptr + N + 1), index(col, col + NNZ);
  Reals value(val, val + NNZ), in(x, x + N), out(b, b + N);
  RUN(scatter(order, in, out), show("out", out));
  RUN(product(start, index, value, in, out), show("out", out));
  RUN(update(0.3, in, out), show("out", out));
}
