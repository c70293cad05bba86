// PageRank by pulling, on a graph of n vertices whose in- and out-degrees both follow power laws.
// A matrix's entry (v, u) is read as an edge from u to v.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numeric>

#include "../common/matrix.h"
#include "kernel.h"
#ifndef SEPARATE_KERNEL
#include "kernel.cpp"
#endif

static Graph skewed_graph(int n) {
  constexpr double least_degree = 3;
  constexpr std::uint64_t scatter = 2654435761; // a prime, so popular vertices lie far apart
  Graph graph;
  for (int v = 0; v < n; ++v) {
    double degree = least_degree / std::sqrt(1 - random_unit(0, v));
    graph.offsets.push_back(graph.offsets.back() + std::min(static_cast<int>(degree), n));
  }
  graph.sources.resize(graph.offsets.back());
  for (std::size_t e = 0; e < graph.sources.size(); ++e) {
    double u = random_unit(1, e);
    graph.sources[e] = static_cast<int>(static_cast<int>(u * u * u * n) * scatter % n);
  }
  return graph;
}

static Graph file_graph(const char *path) {
  Matrix a = square_file_matrix(path);
  Graph graph{{a.ptr, a.ptr + a.rows + 1}, {a.col, a.col + entries(a)}, {}};
  free_matrix(a);
  return graph;
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N MATRIX");
  Graph graph = options.matrix ? file_graph(options.matrix)
                               : skewed_graph(option(&options, "n", 5000, 1500000));
  const int n = graph.vertices();
  const double edges = static_cast<double>(graph.sources.size());
  const int repeat = repeat_option(&options, edges, 6e7);
  graph.out_degree.resize(n);
  for (int u : graph.sources)
    ++graph.out_degree[u];
  std::vector<double> rank(n, 1.0 / n), share(n);

  double start = now();
  for (int r = 0; r < repeat; ++r)
    pagerank_step(graph, rank, share);
  report_time(now() - start, repeat * (4 * edges + 44.0 * n), repeat * (edges + 3.0 * n));

  // Beyond what its in-neighbours send, every vertex receives the same amount.
  auto unsent = [&](int v) {
    Sum sum{0, 0};
    add_term(&sum, rank[v]);
    for (int u : graph.in_neighbours(v))
      add_term(&sum, -damping * share[u]);
    return sum;
  };
  const Sum first = unsent(0);
  bool even = true;
  for (int v = 0; v < n; v += 7)
    even &= agrees({first.value, first.size + unsent(v).size}, unsent(v).value);
  std::printf("graph: %d vertices, %.0f edges\n", n, edges);
  REPORT_HASH(rank.data(), n);
  check("sampled ranks match their in-neighbours", even);
  check("ranks sum to one", std::abs(std::accumulate(rank.begin(), rank.end(), 0.0) - 1) < 1e-8);
}
