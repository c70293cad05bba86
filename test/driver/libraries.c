// Several shared libraries built with compass live in one process, and come and go.
// RUN: %project
// RUN: compass-cc -O2 -shared -fPIC -Dmain=check main.c spmv.c -Wl,-Bsymbolic -o first.so
// RUN: cp first.so second.so
// RUN: clang %s -o host && %threaded ./host | FileCheck %s
// CHECK-COUNT-5: same bits
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *load(const char *path, int scope) {
  void *library = dlopen(path, RTLD_NOW | scope);
  if (!library) {
    puts(dlerror());
    exit(1);
  }
  return library;
}

static int check(void *library) { return ((int (*)(void))dlsym(library, "check"))(); }

int main(void) {
  void *first = load("./first.so", RTLD_GLOBAL), *second = load("./second.so", RTLD_LOCAL);
  int wrong = check(first) + check(second) + check(first);
  dlclose(first);
  wrong += check(second);
  dlclose(second);
  return wrong + check(load("./first.so", RTLD_LOCAL));
}
