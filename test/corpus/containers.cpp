// RUN: %same -O2 %s | %verdicts %s
// FLAGS: -std=c++20
// The standard library's containers and iterators, members and lambdas.
#include "Inputs/data.h"
#include <array>
#include <span>
#include <vector>

using Ints = std::vector<int>;
using Reals = std::vector<double>;

struct Edge {
  int to;
  double weight;
};

struct Matrix {
  Ints start, index;
  Reals value;

  std::size_t size() const { return start.size() - 1; }
  std::span<const int> row(std::size_t r) const {
    return {index.data() + start[r], index.data() + start[r + 1]};
  }

  KERNEL void apply(const Reals &x, Reals &y) const {
    // EXPECT: Guarded
    for (std::size_t r = 0; r < size(); ++r) {
      double sum = 0;
      for (int k = start[r]; k < start[r + 1]; ++k)
        sum += value[k] * x[index[k]];
      y[r] = sum;
    }
  }

  KERNEL void renumber(const Ints &to) {
    // EXPECT: Guarded
    // MISSED: Serial: the loop writes memory that its own addresses or exits depend on (reads the
    // array at 40:23 at line 40)
    for (std::size_t r = 0; r < size(); ++r)
      for (int k = start[r]; k < start[r + 1]; ++k)
        index[k] = to[index[k]];
  }

  KERNEL void apply_transposed(const Reals &x, Reals &y) const {
    // EXPECT: Scheduled
    for (std::size_t r = 0; r < size(); ++r)
      for (int k = start[r]; k < start[r + 1]; ++k)
        y[index[k]] += value[k] * x[r];
  }
};

KERNEL void permute(const Ints &to, const Reals &x, Reals &y) {
  // EXPECT: Guarded
  for (std::size_t i = 0; i < to.size(); ++i)
    y[to[i]] *= x[i];
}

KERNEL void range_for(const Ints &chosen, Reals &y) {
  // EXPECT: Guarded
  for (int i : chosen)
    y[i] = 1 / y[i];
}

KERNEL void iterators(const Ints &idx, const Reals &x, Reals &y) {
  auto out = y.begin();
  // EXPECT: Guarded
  for (auto it = idx.begin(); it != idx.end(); ++it, ++out)
    *out += x[*it];
}

KERNEL void reverse_iterators(const Ints &idx, Reals &y) {
  // EXPECT: Guarded
  for (auto it = idx.rbegin(); it != idx.rend(); ++it)
    y[*it] *= y[*it];
}

KERNEL void spans(std::span<const int> ptr, std::span<const double> d, std::span<double> val) {
  // EXPECT: Guarded
  for (std::size_t r = 0; r + 1 < ptr.size(); ++r)
    for (double &v : val.subspan(ptr[r], ptr[r + 1] - ptr[r]))
      v *= d[r];
}

KERNEL void page_rank(const Matrix &graph, const Reals &share, Reals &rank) {
  // EXPECT: Guarded
  for (std::size_t v = 0; v < graph.size(); ++v) {
    double sum = 0;
    for (int u : graph.row(v))
      sum += share[u];
    rank[v] = 0.15 + 0.85 * sum;
  }
}

KERNEL void read_nested(const std::vector<std::vector<Edge>> &edges, const Reals &x, Reals &y) {
  // EXPECT: Guarded
  for (std::size_t v = 0; v < edges.size(); ++v)
    for (const auto &[to, weight] : edges[v])
      y[v] += weight * x[to];
}

KERNEL void write_nested(std::vector<std::vector<Edge>> &edges, const Reals &x) {
  // EXPECT: Guarded
  for (auto &list : edges)
    for (Edge &edge : list)
      edge.weight *= x[edge.to];
}

KERNEL void fixed_arrays(const std::vector<std::array<int, 3>> &triangles, const Reals &x,
                         Reals &mean) {
  // EXPECT: Guarded
  for (std::size_t t = 0; t < triangles.size(); ++t) {
    double sum = 0;
    for (int corner : triangles[t])
      sum += x[corner];
    mean[t] = sum / 3;
  }
}

template <class Body> void for_each_index(int n, Body body) {
  // EXPECT: Guarded
  for (int i = 0; i < n; ++i)
    body(i);
}

KERNEL void through_lambda(const Ints &idx, const Reals &x, Reals &y) {
  for_each_index(static_cast<int>(idx.size()), [&](int i) { y[idx[i]] -= x[i]; });
}

KERNEL void checked_access(const Ints &idx, const Reals &x, Reals &y) {
  // EXPECT: Guarded
  for (std::size_t i = 0; i < idx.size(); ++i)
    y.at(idx[i]) /= x.at(i);
}

KERNEL void reused_buffer(const Matrix &a, const Reals &x, Reals &buffer, Reals &y) {
  // EXPECT: Guarded
  for (std::size_t r = 0; r < a.size(); ++r) {
    auto row = a.row(r);
    for (std::size_t k = 0; k < row.size(); ++k)
      buffer[k] = x[row[k]];
    for (std::size_t k = 0; k < row.size(); ++k)
      y[r] += buffer[k] * buffer[row.size() - 1 - k];
  }
}

KERNEL void tally(const Ints &keys, Ints &count) {
  // EXPECT: Scheduled
  for (int k : keys)
    ++count[k];
}

KERNEL void append(const Ints &idx, Reals &series) {
  // EXPECT: Serial
  for (int i : idx)
    series.push_back(0.5 * series.back() + i);
}

SETUP int main() {
  make_inputs();
  Matrix a{{ptr, ptr + N + 1}, {col, col + NNZ}, {val, val + NNZ}};
  Ints order(perm, perm + N), keys(key, key + N), count(BINS);
  Reals in(x, x + N), out(b, b + N), buffer(WIDEST);
  std::vector<std::vector<Edge>> edges(N);
  std::vector<std::array<int, 3>> triangles(N);
  for (int r = 0; r < N; r++) {
    edges[r] = std::vector<Edge>(len[r]);
    for (int k = 0; k < len[r]; k++)
      edges[r][k] = {col[ptr[r] + k], val[ptr[r] + k]};
    triangles[r] = {r, perm[r], any[r]};
  }
  RUN(a.apply(in, out), show("out", out));
  RUN(a.renumber(order), show("index", a.index));
  RUN(a.apply_transposed(in, out), show("out", out));
  RUN(permute(order, in, out), show("out", out));
  RUN(range_for(order, out), show("out", out));
  RUN(iterators(keys, in, out), show("out", out));
  RUN(reverse_iterators(order, out), show("out", out));
  RUN(spans(ptr, x, y));
  RUN(page_rank(a, in, out), show("out", out));
  RUN(write_nested(edges, in), read_nested(edges, in, out), show("out", out));
  RUN(fixed_arrays(triangles, in, out), show("out", out));
  RUN(through_lambda(order, in, out), show("out", out));
  RUN(checked_access(order, in, out), show("out", out));
  RUN(reused_buffer(a, in, buffer, out), show("out", out), show("buffer", buffer));
  RUN(tally(keys, count), show("count", count));
  RUN(append(keys, out), show("out", out));
}
