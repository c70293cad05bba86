// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The process forks after the kernel has run, and both sides run it again.
// The child inherits none of the parent's other threads.
#include "../Inputs/support.h"
#include <sys/wait.h>
#include <unistd.h>

enum { N = 400000 };
static volatile int size = N;
static int perm[N];
static double a[N];

KERNEL void step(int n, const int *perm, double *a) {
  for (int i = 0; i < n; i++)
    a[perm[i]] = 0.5 * a[perm[i]] + i;
}

int main(void) {
  int n = size, status = 0;
  for (int i = 0; i < n; i++) {
    int j = rnd(i + 1);
    perm[i] = perm[j];
    perm[j] = i;
  }
  step(n, perm, a);
  show("before", a, sizeof a);
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    alarm(10);
    step(n, perm, a);
    step(n, perm, a);
    show("child", a, sizeof a);
    return 0;
  }
  if (child < 0 || waitpid(child, &status, 0) != child)
    return 1;
  step(n, perm, a);
  show("parent", a, sizeof a);
  printf("child status %d\n", status);
  return 0;
}
