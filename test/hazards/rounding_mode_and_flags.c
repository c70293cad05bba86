// RUN: %same -O2 %s
// RUN: %same -O3 -march=native %s
// The caller changes the rounding mode between calls and afterwards reads the
// divide-by-zero flag, which only one late iteration raises.
#include "../Inputs/support.h"
#include <fenv.h>

#pragma STDC FENV_ACCESS ON

enum { N = 300000 };
static volatile int size = N;
static int idx[N];
static double num[N], den[N], out[N];

KERNEL void divide(int n, const int *idx, const double *num, const double *den, double *out) {
  for (int i = 0; i < n; i++)
    out[i] = num[i] / den[idx[i]];
}

int main(void) {
  int n = size;
  for (int i = 0; i < n; i++) {
    idx[i] = 1 + rnd(n - 1);
    num[i] = rnd(2000) - 999.5;
    den[i] = i == 0 ? 0 : 3 + rnd(1000);
  }
  const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int round = 0; round < 4; round++) {
    idx[n - 1000] = round % 2 ? 0 : 1;
    fesetround(modes[round]);
    feclearexcept(FE_ALL_EXCEPT);
    divide(n, idx, num, den, out);
    int raised = fetestexcept(FE_DIVBYZERO) != 0;
    fesetround(FE_TONEAREST);
    show("quotients", out, sizeof out);
    printf("divide by zero %d\n", raised);
  }
  return 0;
}
