#include "kernel.h"

void pagerank_step(const Graph &graph, std::vector<double> &rank, std::vector<double> &share) {
  const int n = graph.vertices();
  double dangling = 0;
#pragma omp parallel for schedule(static) reduction(+ : dangling)
  for (int v = 0; v < n; ++v) {
    if (graph.out_degree[v] > 0)
      share[v] = rank[v] / graph.out_degree[v];
    else
      dangling += rank[v];
  }

  const double base = (1 - damping + damping * dangling) / n;
#pragma omp parallel for schedule(dynamic, 1024)
  for (int v = 0; v < n; ++v) {
    double sum = 0;
    for (int u : graph.in_neighbours(v))
      sum += share[u];
    rank[v] = base + damping * sum;
  }
}
