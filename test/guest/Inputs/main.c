#include "kernel.h"

int main(void) {
  run_kernel();
  puts("done");
}
