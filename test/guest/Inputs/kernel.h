#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                          \
  ((condition) ? (void)0                                                                           \
               : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

enum { SIZE = 1 << 17 };

// The loop that compass puts on threads.
void update(double *a, const int *perm, int n);

// Calls `update` once on data of its own, and aborts if the result is wrong.
void run_kernel(void);

// The threads of this process that are compass's own.
int count_workers(void);
