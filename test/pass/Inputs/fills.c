// The fills of figures.c, which includes this file or is linked with it.
int gather_rows(int n, const int *ptr, int *rows) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (ptr[i + 1] - ptr[i] > 2)
      rows[count++] = i;
  return count;
}

void start_segments(int n, const int *lengths, int *starts) {
  for (int i = 0, sum = 0; i <= n; i++) {
    starts[i] = sum;
    sum += lengths[i] & 7;
  }
}
