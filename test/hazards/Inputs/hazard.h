// What the hazards with several cases share: a size, the places where a fault hides, and pages.
#include "../../Inputs/support.h"
#include <sys/mman.h>

// Teams of 2, 3 and 8 divide N evenly, so the places below include the edges of their chunks.
enum { N = 12288, PAGE = 4096 };
static const int places[] = {1, N / 8, N / 3, N / 2 - 1, N / 2, N - 1};

#define EACH_PLACE(at) for (int place = 0, at; place < 6 && (at = places[place], 1); place++)

// Zeroed pages that use memory only once touched.
SETUP static void *pages(size_t bytes) {
  void *p =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (p == MAP_FAILED)
    abort();
  return p;
}

SETUP static void protect(void *p, size_t bytes, int access) {
  if (mprotect(p, bytes, access) != 0)
    abort();
}

// Zeroed memory whose last byte is followed by an inaccessible page.
SETUP static void *fenced(size_t bytes) {
  size_t whole = (bytes + PAGE - 1) / PAGE * PAGE;
  char *p = (char *)pages(whole + PAGE);
  protect(p + whole, PAGE, PROT_NONE);
  return p + whole - bytes;
}
