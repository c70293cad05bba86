#ifndef PAGERANK_KERNEL_H
#define PAGERANK_KERNEL_H

#include <cstddef>
#include <span>
#include <vector>

/// A directed graph, stored by each vertex's incoming edges.
struct Graph {
  std::vector<std::size_t> offsets{0};
  std::vector<int> sources;
  std::vector<int> out_degree;

  int vertices() const { return static_cast<int>(offsets.size()) - 1; }
  std::span<const int> in_neighbours(int v) const {
    return {sources.data() + offsets[v], sources.data() + offsets[v + 1]};
  }
};

inline constexpr double damping = 0.85;

/// One step of the power method, in place. `share` is scratch of the same size as `rank`.
void pagerank_step(const Graph &graph, std::vector<double> &rank, std::vector<double> &share);

#endif
