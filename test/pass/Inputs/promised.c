#include <compass.h>

void promise_all(const int *signs, unsigned long *words, int n) {
  COMPASS_MONOTONE(signs, n);
  COMPASS_INJECTIVE(words, n);
  if (n > 1)
    COMPASS_FREEZE(signs, n);
  else
    COMPASS_THAW(signs);
  COMPASS_SERIAL
  for (int i = 0; i < n; i++)
    words[i]++;
}
