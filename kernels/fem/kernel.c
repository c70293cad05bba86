/* Adds one element's heat flow to its eight nodes. */
static inline void add_element(const int *node, double conductivity, const double *stiffness,
                               const double *u, double *flow) {
  double local[8];
  for (int a = 0; a < 8; a++)
    local[a] = u[node[a]];
  for (int a = 0; a < 8; a++) {
    double sum = 0;
    for (int b = 0; b < 8; b++)
      sum += stiffness[8 * a + b] * local[b];
    flow[node[a]] -= conductivity * sum;
  }
}

#ifdef _OPENMP
#include "../common/harness.h"
#include <omp.h>

/* Every thread but the first sums into a copy of its own, which is kept between calls. */
static void sum_elements(int elements, int nodes, const int *connectivity,
                         const double *conductivity, const double *stiffness, const double *u,
                         double *flow) {
  static double *copies;
  if (!copies)
    copies = ZEROS(double, (size_t)(omp_get_max_threads() - 1) * nodes);
#pragma omp parallel
  {
    size_t thread = omp_get_thread_num(), others = omp_get_num_threads() - 1;
    double *mine = thread ? copies + (thread - 1) * nodes : flow;
#pragma omp for schedule(static)
    for (int e = 0; e < elements; e++)
      add_element(connectivity + 8 * e, conductivity[e], stiffness, u, mine);
    for (size_t t = 0; t < others; t++) {
#pragma omp for schedule(static) nowait
      for (int i = 0; i < nodes; i++) {
        flow[i] += copies[t * nodes + i];
        copies[t * nodes + i] = 0;
      }
    }
  }
}
#endif

/* One explicit time step of the heat equation. `rate` is the step over each node's capacity. */
void heat_step(int elements, int nodes, const int *connectivity, const double *conductivity,
               const double *stiffness, const double *rate, double *flow, double *u) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < nodes; i++)
    flow[i] = 0;

#ifdef _OPENMP
  sum_elements(elements, nodes, connectivity, conductivity, stiffness, u, flow);
#else
  for (int e = 0; e < elements; e++)
    add_element(connectivity + 8 * e, conductivity[e], stiffness, u, flow);
#endif

#pragma omp parallel for schedule(static)
  for (int i = 0; i < nodes; i++)
    u[i] += rate[i] * flow[i];
}
