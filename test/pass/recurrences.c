// Each kind of fill proves the loop that uses it, and a near miss of each does not.
// RUN: %ir %s > %t.ll
// RUN: %opt -passes=compass -pass-remarks=compass -pass-remarks-missed=compass -S %t.ll \
// RUN:   -o %t.out 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR < %t.out

#define ARRAYS int n, int *restrict p, const int *restrict in, double *restrict y
#define SCATTER(count)                                                                             \
  for (int i = 0; i < (count); i++)                                                                \
  y[p[i]] += i
#define SCALE_ROWS(count)                                                                          \
  for (int i = 0; i < (count); i++)                                                                \
    for (int k = p[i]; k < p[i + 1]; k++)                                                          \
  y[k] *= i

void unknown(int *);

// IR-LABEL: define {{.*}} @affine(
// IR: store double {{.*}} !llvm.access.group
void affine(ARRAYS) {
  for (int i = 0; i < n; i++)
    p[i] = i + 1;
  // CHECK: :[[@LINE+1]]:3: Proved: {{.*}} uses that `p`
  SCATTER(n);
}

// LLVM forgets that this product cannot overflow, but an odd step repeats no value even so.
// IR-LABEL: define {{.*}} @odd_step(
// IR: store double {{.*}} !llvm.access.group
void odd_step(ARRAYS) {
  for (int i = 0; i < n; i++)
    p[i] = 3 * i + 1;
  // CHECK: :[[@LINE+1]]:3: Proved: {{.*}} uses that `p`
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @even_step_comes_round(
// IR-NOT: store double {{.*}} !llvm.access.group
void even_step_comes_round(ARRAYS) {
  for (int i = 0; i < n; i++)
    p[i] = 4u * i;
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @step_may_be_zero(
// IR-NOT: store double {{.*}} !llvm.access.group
void step_may_be_zero(ARRAYS, int step) {
  for (int i = 0; i < n; i++)
    p[i] = step * i + 1;
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @value_wraps(
// IR-NOT: store double {{.*}} !llvm.access.group
void value_wraps(ARRAYS) {
  for (int i = 0; i < n; i++)
    p[i] = (short)i;
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @downwards(
// IR: store double {{.*}} !llvm.access.group
void downwards(ARRAYS) {
  for (int i = 0; i < n; i++)
    p[i] = 2 * (n - i);
  // CHECK: :[[@LINE+1]]:3: Proved: {{.*}} uses that `p`
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @use_past_the_fill(
// IR-NOT: store double {{.*}} !llvm.access.group
void use_past_the_fill(ARRAYS) {
  for (int i = 0; i < n; i++)
    p[i] = i + 1;
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(n + 1);
}

// IR-LABEL: define {{.*}} @call_in_between(
// IR-NOT: store double {{.*}} !llvm.access.group
void call_in_between(ARRAYS) {
  for (int i = 0; i < n; i++)
    p[i] = i + 1;
  unknown(p);
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @store_in_between(
// IR-NOT: store double {{.*}} !llvm.access.group
void store_in_between(ARRAYS, int at) {
  for (int i = 0; i < n; i++)
    p[i] = i + 1;
  p[at] = 0;
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @fill_may_stop_early(
// IR-NOT: store double {{.*}} !llvm.access.group
void fill_may_stop_early(ARRAYS) {
  for (int i = 0; i < n && in[i]; i++)
    p[i] = i + 1;
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @prefix_sum_in_memory(
// IR: store double {{.*}} !llvm.access.group
void prefix_sum_in_memory(ARRAYS) {
  p[0] = 0;
  for (int i = 0; i < n; i++)
    p[i + 1] = p[i] + (in[i] & 7);
  // CHECK: :[[@LINE+1]]:3: Proved: {{.*}} uses that {{.*}}`p` is monotone
  SCALE_ROWS(n);
}

// IR-LABEL: define {{.*}} @length_may_be_negative(
void length_may_be_negative(ARRAYS) {
  p[0] = 0;
  for (int i = 0; i < n; i++)
    p[i + 1] = p[i] + in[i];
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is monotone
  SCALE_ROWS(n);
}

// IR-LABEL: define {{.*}} @prefix_sum_in_a_scalar(
// IR: store double {{.*}} !llvm.access.group
void prefix_sum_in_a_scalar(ARRAYS) {
  for (int i = 0, sum = 0; i < n; i++) {
    p[i] = sum;
    sum += 1 + (in[i] & 7);
  }
  // CHECK: :[[@LINE+1]]:3: Proved: {{.*}} uses that `p` is strictly monotone
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @length_may_be_zero(
// IR-NOT: store double {{.*}} !llvm.access.group
void length_may_be_zero(ARRAYS) {
  for (int i = 0, sum = 0; i < n; i++) {
    p[i] = sum;
    sum += in[i] & 7;
  }
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(n);
}

// IR-LABEL: define {{.*}} @counter_in_an_inner_loop(
// IR: store double {{.*}} !llvm.access.group
void counter_in_an_inner_loop(ARRAYS, int m) {
  int count = 0;
  for (int i = 0; i <= n; i++) {
    p[i] = count;
    for (int j = 0; j < m; j++)
      if (in[j] > i)
        count++;
  }
  // CHECK: :[[@LINE+1]]:3: Proved: {{.*}} uses that {{.*}}`p` is monotone
  SCALE_ROWS(n);
}

// IR-LABEL: define {{.*}} @counter_may_fall(
void counter_may_fall(ARRAYS, int m) {
  int count = 0;
  for (int i = 0; i <= n; i++) {
    p[i] = count;
    for (int j = 0; j < m; j++)
      count += in[j] > i ? 1 : -1;
  }
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is monotone
  SCALE_ROWS(n);
}

// IR-LABEL: define {{.*}} @gathered(
// IR: store double {{.*}} !llvm.access.group
void gathered(ARRAYS) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (in[i])
      p[count++] = i;
  // CHECK: :[[@LINE+1]]:3: Proved: {{.*}} uses that `p`
  SCATTER(count);
}

// IR-LABEL: define {{.*}} @gathered_with_repeats(
// IR-NOT: store double {{.*}} !llvm.access.group
void gathered_with_repeats(ARRAYS) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (in[i])
      p[count++] = i / 2;
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(count);
}

// IR-LABEL: define {{.*}} @gathered_with_gaps(
// IR-NOT: store double {{.*}} !llvm.access.group
void gathered_with_gaps(ARRAYS) {
  int count = 0;
  for (int i = 0; i < n; i++) {
    if (in[i] > 0)
      p[count] = i;
    count += in[i] != 0;
  }
  // CHECK: :[[@LINE+1]]:3: Guarded: checks that `p` is injective
  SCATTER(count);
}
