// Faults planted in hand-written OpenMP land in their classes, at their lines, and the classes
// add up to threads x wall time. Sleeping stands for work, so a busy machine changes little.
// ALLOW_RETRIES: 2
// RUN: compass-cc -O1 -g -fopenmp -fno-optimize-sibling-calls %s -o %t
// DEFINE: %{case} =
// DEFINE: %{check} = env OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive COMPASS_PROFILE=%t.json \
// DEFINE:   %t %{case} && compass report --json %t.json | %python %S/Inputs/classes.py \
// DEFINE:   | FileCheck %s --check-prefix=%{case}

#include <omp.h>
#include <string.h>
#include <unistd.h>

static void work(int units) { usleep(units * 100000); }

// REDEFINE: %{case} = IMBALANCE
// RUN: %{check}
// IMBALANCE: largest overhead: imbalance
// IMBALANCE: planted.c:[[#@LINE+2]]: imbalance takes {{.*}} omp for at {{.*}}: thread 1 works
void imbalance(void) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < 4; i++)
    work(i / 2 * i);
}

// REDEFINE: %{case} = SERIAL
// RUN: %{check}
// SERIAL: largest overhead: limited parallelism
// SERIAL: of the run is outside parallel loops
void serial(void) {
  work(4);
#pragma omp parallel
  work(1);
}

// REDEFINE: %{case} = SINGLE
// RUN: %{check}
// SINGLE: largest overhead: limited parallelism
// SINGLE: limited parallelism takes {{.*}} omp single at {{.*}}planted.c:[[#@LINE+3]]:
void single(void) {
#pragma omp parallel
#pragma omp single
  work(4);
}

// REDEFINE: %{case} = MASKED
// RUN: %{check}
// MASKED: largest overhead: limited parallelism
void masked(void) {
#pragma omp parallel
  {
#pragma omp masked
    work(4);
#pragma omp barrier
  }
}

// REDEFINE: %{case} = SECTIONS
// RUN: %{check}
// SECTIONS: largest overhead: limited parallelism
// SECTIONS: mostly at the omp sections
void sections(void) {
#pragma omp parallel sections num_threads(6)
  {
    work(4);
#pragma omp section
    work(4);
  }
}

// REDEFINE: %{case} = LOCK
// RUN: %{check}
// LOCK: largest overhead: synchronisation
// LOCK: synchronisation takes {{.*}} omp lock at {{.*}}planted.c:[[#@LINE+6]]:
void lock(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel
  for (int i = 0; i < 4; i++) {
    omp_set_lock(&lock);
    work(1);
    omp_unset_lock(&lock);
    usleep(25000);
  }
}

// REDEFINE: %{case} = CRITICAL
// RUN: %{check}
// CRITICAL: largest overhead: synchronisation
// CRITICAL: synchronisation takes {{.*}} omp critical at {{.*}}planted.c:[[#@LINE+4]]:
void critical(void) {
#pragma omp parallel
  for (int i = 0; i < 4; i++) {
#pragma omp critical
    work(1);
    usleep(25000);
  }
}

// REDEFINE: %{case} = BARRIER
// RUN: %{check}
// BARRIER: largest overhead: synchronisation
// BARRIER: mostly at the omp barrier at {{.*}}planted.c:[[#@LINE+5]]:
void barrier(void) {
#pragma omp parallel
  {
    work(4 * omp_get_thread_num());
#pragma omp barrier
  }
}

// Tasks that a thread runs while it waits are work, and so is a region within a region.
// REDEFINE: %{case} = TASKS
// RUN: %{check}
// TASKS: mostly work
void tasks(void) {
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < 8; i++) {
#pragma omp task
#pragma omp parallel
    work(1);
  }
}

// REDEFINE: %{case} = TINY
// RUN: %{check}
// TINY: largest overhead: thread management
// TINY: planted.c:[[#@LINE+4]]: thread management takes {{.*}}: a call lasts
void tiny(void) {
  static volatile int touched[2];
  for (int i = 0; i < 5000; i++) {
#pragma omp parallel
    touched[omp_get_thread_num()] = i;
  }
}

int main(int argc, char **argv) {
  void (*cases[])(void) = {imbalance, serial,   single,  masked, sections,
                           lock,      critical, barrier, tasks,  tiny};
  const char *names[] = {"IMBALANCE", "SERIAL",   "SINGLE",  "MASKED", "SECTIONS",
                         "LOCK",      "CRITICAL", "BARRIER", "TASKS",  "TINY"};
  for (int i = 0; i < 10; i++)
    if (!strcmp(argv[1], names[i]))
      cases[i]();
}
