/* Explicit finite-element heat conduction on n^3 hexahedra. Each step gathers an element's nodes,
   applies its stiffness, and sums the result back into nodes that eight elements share. */
#include "../common/harness.h"

void heat_step(int elements, int nodes, const int *connectivity, const double *conductivity,
               const double *stiffness, const double *rate, double *flow, double *u);
#ifndef SEPARATE_KERNEL
#include "kernel.c"
#endif

/* The sum of capacity times temperature to the given power, 1 or 2. */
static Sum moment(int nodes, const double *capacity, const double *u, int power) {
  Sum sum = {0, 0};
  for (int i = 0; i < nodes; i++)
    add_term(&sum, capacity[i] * u[i] * (power == 2 ? u[i] : 1));
  return sum;
}

/* Whether a node's last flow follows from the elements around it, found by their coordinates. */
static bool flow_is_right(int n, int node, const double *conductivity, const double *stiffness,
                          const double *rate, const double *flow, const double *u) {
  int side = n + 1;
  Sum sum = {0, 0};
  for (int a = 0; a < 8; a++) {
    int x = node % side - (a & 1), y = node / side % side - (a >> 1 & 1);
    int z = node / side / side - (a >> 2);
    if (x < 0 || y < 0 || z < 0 || x == n || y == n || z == n)
      continue;
    for (int b = 0; b < 8; b++) {
      int other = x + (b & 1) + side * (y + (b >> 1 & 1) + side * (z + (b >> 2)));
      double before = u[other] - rate[other] * flow[other];
      add_term(&sum, -conductivity[x + n * (y + n * z)] * stiffness[8 * a + b] * before);
    }
  }
  return agrees(sum, flow[node]);
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv, "n=N repeat=N");
  int n = option(&options, "n", 12, 96), side = n + 1;
  int elements = fits_int(8.0 * n * n * n) / 8, nodes = side * side * side;
  int repeat = repeat_option(&options, elements, 1.6e7);

  int *connectivity = ZEROS(int, 8 * elements);
  double *capacity = ZEROS(double, nodes), *rate = ZEROS(double, nodes);
  for (int e = 0; e < elements; e++) {
    int corner = e % n + side * (e / n % n + side * (e / n / n));
    for (int a = 0; a < 8; a++) {
      connectivity[8 * e + a] = corner + (a & 1) + side * ((a >> 1 & 1) + side * (a >> 2));
      capacity[connectivity[8 * e + a]] += 0.125;
    }
  }
  for (int i = 0; i < nodes; i++)
    rate[i] = 0.1 / capacity[i];

  /* A trilinear cube's stiffness depends on the number of axes along which two corners differ. */
  static const double by_distance[4] = {1.0 / 3, 0, -1.0 / 12, -1.0 / 12};
  double stiffness[64];
  for (int a = 0; a < 8; a++)
    for (int b = 0; b < 8; b++)
      stiffness[8 * a + b] = by_distance[__builtin_popcount(a ^ b)];
  double *conductivity = random_vector(1, elements), *u = random_vector(2, nodes);
  double *flow = OUTPUT(double, nodes);
  Sum heat = moment(nodes, capacity, u, 1), spread = moment(nodes, capacity, u, 2);

  double start = now();
  for (int r = 0; r < repeat; r++)
    heat_step(elements, nodes, connectivity, conductivity, stiffness, rate, flow, u);
  report_time(now() - start, repeat * (40.0 * elements + 64.0 * nodes),
              repeat * (144.0 * elements + 2.0 * nodes));

  bool right = true;
  for (int node = 0; node < nodes; node += 5)
    right &= flow_is_right(n, node, conductivity, stiffness, rate, flow, u);
  printf("mesh: %d elements, %d nodes\n", elements, nodes);
  REPORT_HASH(u, nodes);
  check("sampled flows match a sum by node", right);
  check("heat is conserved", agrees(heat, moment(nodes, capacity, u, 1).value));
  check("temperatures even out", moment(nodes, capacity, u, 2).value < spread.value);
}
