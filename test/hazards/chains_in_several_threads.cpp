// RUN: %same -O2 %s
// FLAGS: -pthread
// A loop that waits belongs to one call of its function. Another thread may hold the next loop or
// the team, and the first loop must then catch up before the original second loop runs.
#include "Inputs/hazard.h"
#include <thread>
#include <vector>

using Vector = std::vector<double>;

KERNEL double step(size_t n, Vector &x, Vector &y, Vector &z) {
  double sum = 0;
  if (n == 0)
    return sum;
  for (size_t i = 0; i < n; i++)
    y[i] = y[i] / 3 + x[i];
  for (size_t i = 0; i < n; i++)
    z[i] = z[i] / 5 + y[i];
  for (size_t i = 0; i < n; i++)
    x[i] = z[i] / (1 + x[i]);
  for (size_t i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

struct Problem {
  Vector x = Vector(4 * N), y = x, z = x;
  double total = 0;

  SETUP void solve() {
    for (int call = 0; call < 100; call++)
      total += step(call % 50 == 49 ? 5 : x.size(), x, y, z);
  }
};

SETUP int main() {
  Problem problems[3];
  for (Problem &own : problems)
    random_reals(own.x.data(), 4 * N);
  problems[0].solve();
  std::thread first(&Problem::solve, &problems[1]), second(&Problem::solve, &problems[2]);
  problems[0].solve();
  first.join();
  second.join();
  for (Problem &own : problems) {
    show("x", own.x);
    printf("%a\n", own.total);
  }
}
