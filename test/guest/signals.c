// A signal that the program blocks stays pending for it: no worker takes it. The caller's own
// mask is as it was, and a handler that interrupts loops does them no harm.
// RUN: %build_with_kernel
// RUN: %teams %t | FileCheck %s
// CHECK: parallel=21 team=2

#include "kernel.h"
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static _Thread_local int is_main;

static void tick(int signal) { EXPECT(is_main); }

int main(void) {
  is_main = 1;
  run_kernel();
  sigset_t blocked, before;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  EXPECT(!sigismember(&before, SIGTERM));
  kill(getpid(), SIGTERM);
  usleep(10000);
  int taken;
  EXPECT(sigwait(&blocked, &taken) == 0 && taken == SIGTERM);

  signal(SIGPROF, tick);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  for (int round = 0; round < 20; round++)
    run_kernel();
}
