// RUN: compass-c++ -O2 %s -o %t
// RUN: env COMPASS_MODE=verify not --crash %t 2>&1 | FileCheck %s
// With a destructor pending, clang ends a block in the middle of a promise.
// CHECK: promised to be monotone, but position 1 holds 7
#include <compass.h>
#include <vector>

int main() {
  std::vector<int> starts{0, 7, 3};
  COMPASS_MONOTONE(starts.data(), starts.size());
}
