// The benchmark's large matrices. Values are random doubles, which no narrower
// type holds, and the same on every run.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

struct Csr {
  int rows = 0, cols = 0;
  std::vector<int> ptr{0}, idx;
  std::vector<double> val;
  bool symmetric = false;

  double bytes() const { return 12.0 * idx.size() + 4.0 * ptr.size(); }
};

inline uint64_t mix(uint64_t x) {
  x = (x + 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93;
  x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
  return x ^ x >> 32;
}

// A number in [0, 1) for each pair.
inline double uniform(uint64_t a, uint64_t b) { return (mix(mix(a) + b) >> 11) * 0x1p-53; }

using Edges = std::vector<std::pair<int, int>>;

// Sorts the edges into rows, drops repeats, and gives them values.
inline Csr assemble(int n, const Edges &edges, bool symmetric) {
  std::vector<int> end(n + 1), all(edges.size());
  for (auto [i, j] : edges)
    end[i + 1]++;
  std::partial_sum(end.begin(), end.end(), end.begin());
  for (auto [i, j] : edges)
    all[end[i]++] = j;
  Csr a;
  a.rows = a.cols = n;
  a.symmetric = symmetric;
  for (int i = 0; i < n; i++) {
    int *first = all.data() + (i ? end[i - 1] : 0), *last = all.data() + end[i];
    std::sort(first, last);
    std::for_each(first, std::unique(first, last), [&](int j) {
      a.idx.push_back(j);
      a.val.push_back(0.5 + (symmetric && j < i ? uniform(j, i) : uniform(i, j)));
    });
    a.ptr.push_back(a.idx.size());
  }
  return a;
}

inline std::vector<int> shuffled(int n) {
  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  for (int i = n - 1; i > 0; i--)
    std::swap(order[i], order[mix(i) % (i + 1)]);
  return order;
}

enum Stencil { Faces, Tetrahedra, Box };

struct Mesh {
  int side, layers;
  Stencil stencil;
  int unknowns;
  bool symmetric;
  bool shuffle = false;
  // The share of edges that are left out, at random.
  double holes = 0;

  bool couples(int x, int y, int z) const {
    if (stencil == Tetrahedra)
      return std::min({x, y, z}) >= 0 || std::max({x, y, z}) <= 0;
    return stencil == Box || abs(x) + abs(y) + abs(z) <= 1;
  }

  Csr operator()() const {
    int nodes = side * side * layers;
    std::vector<int> label = shuffled(nodes);
    if (!shuffle)
      std::iota(label.begin(), label.end(), 0);
    Edges edges;
    for (int p = 0; p < nodes; p++)
      for (int near = 0; near < 27; near++) {
        int dx = near % 3 - 1, dy = near / 3 % 3 - 1, dz = near / 9 - 1;
        int x = p % side + dx, y = p / side % side + dy;
        int z = p / side / side + dz, q = (z * side + y) * side + x;
        if (std::min({x, y, z}) < 0 || x >= side || y >= side || z >= layers ||
            !couples(dx, dy, dz) || (p != q && uniform(~std::min(p, q), std::max(p, q)) < holes))
          continue;
        for (int k = 0; k < unknowns * unknowns; k++)
          edges.emplace_back(label[p] * unknowns + k / unknowns,
                             label[q] * unknowns + k % unknowns);
      }
    return assemble(nodes * unknowns, edges, symmetric);
  }
};

// A directed R-MAT graph with Graph500's probabilities, and shuffled labels.
inline Csr rmat() {
  const int scale = 20, n = 1 << scale;
  std::vector<int> label = shuffled(n);
  Edges edges(12 * n);
  for (size_t e = 0; e < edges.size(); e++) {
    int i = 0, j = 0;
    for (int level = 0; level < scale; level++) {
      double u = uniform(e, level);
      i = 2 * i + (u >= 0.76);
      j = 2 * j + ((u >= 0.57) ^ (u >= 0.76) ^ (u >= 0.95));
    }
    edges[e] = {label[i], label[j]};
  }
  return assemble(n, edges, false);
}

// An undirected Chung-Lu graph, whose degrees have the exponent 2.5.
inline Csr chung_lu() {
  const int n = 1500000;
  std::vector<int> label = shuffled(n);
  Edges edges;
  for (int e = 0; e < 4 * n; e++) {
    auto end = [&](int which) { return label[int(n * std::pow(uniform(e, which), 3))]; };
    edges.emplace_back(end(0), end(1));
    edges.emplace_back(end(1), end(0));
  }
  return assemble(n, edges, true);
}

inline const std::map<std::string, std::function<Csr()>> generators = {
    {"poisson-5", Mesh{1400, 1, Faces, 1, true}},
    {"convection-7", Mesh{120, 120, Faces, 1, false}},
    {"diffusion-27", Mesh{80, 80, Box, 1, true}},
    {"irregular", Mesh{85, 85, Box, 1, true, false, 0.4}},
    {"elasticity-3", Mesh{40, 40, Box, 3, true}},
    {"flow-4", Mesh{38, 38, Tetrahedra, 4, false}},
    {"shuffled", Mesh{90, 90, Tetrahedra, 1, true, true}},
    {"rmat", rmat},
    {"social", chung_lu},
};
