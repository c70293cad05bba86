// RUN: compass-cc -O2 -fprofile-instr-generate -c -Rpass-missed=compass %s -o %t.o 2> %t.txt
// RUN: FileCheck %s < %t.txt
// The remark blames the counters, and not the source.
void rows(int n, const int *ptr, const double *x, double *y) {
  // CHECK: :[[@LINE+1]]:3: remark: Serial: the counters that coverage or profiling adds
  for (int i = 0; i < n; i++)
    for (int k = ptr[i]; k < ptr[i + 1]; k++)
      if (x[k] > 0)
        y[i] += x[k];
}
