// Libraries that come and go share one team and one profile, and complain once. Each runs the
// loop in a constructor and a destructor too, under the loader's lock, and is really unloaded.
// RUN: compass-cc -O2 -shared -fPIC -DLIBRARY -I%S/Inputs %s %S/Inputs/kernel.c -o %t.a.so
// RUN: cp %t.a.so %t.b.so
// RUN: clang -I%S/Inputs %s -o %t
// RUN: %teams %t %t.a.so %t.b.so 5 | FileCheck %s
// CHECK: parallel=35 team=2
// RUN: env COMPASS_REUSE=perhaps %t %t.a.so %t.b.so 1 2>&1 | count 1

#include "kernel.h"
#include <dlfcn.h>
#include <pthread.h>

#ifdef LIBRARY

static void *on_thread(void *unused) {
  run_kernel();
  return unused;
}

__attribute__((constructor)) static void loaded(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, on_thread, NULL);
  pthread_join(thread, NULL);
}

__attribute__((destructor)) static void unloading(void) { run_kernel(); }

#else

static int call(void *library, const char *name) { return ((int (*)(void))dlsym(library, name))(); }

int main(int argc, char **argv) {
  for (int round = 0; round < atoi(argv[3]); round++) {
    void *first = dlopen(argv[1], RTLD_LAZY), *second = dlopen(argv[2], RTLD_LAZY);
    EXPECT(first && second);
    call(first, "run_kernel");
    call(second, "run_kernel");
    EXPECT(call(first, "count_workers") <= 1);
    dlclose(first);
    EXPECT(!dlopen(argv[1], RTLD_LAZY | RTLD_NOLOAD));
    call(second, "run_kernel");
    dlclose(second);
  }
}

#endif
