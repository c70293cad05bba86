// measure write NAME FILE          writes a generated matrix as Matrix Market
// measure spmv MATRIX KERNEL.so... times tuned SpMV beside its peers
// measure spmm MATRIX KERNEL.so... times tuned symmetric SpMM beside its twin
//
// MATRIX is a generator's name or a file. Contenders take turns, and each one's
// best time is printed as JSON. A contender whose result is wrong ends the run.
#include "compass_mtx.h"
#include "matrices.h"
#include "peers.h"

#include <charconv>
#include <cstdio>
#include <dlfcn.h>
#include <fstream>
#include <malloc.h>
#include <omp.h>

constexpr int rounds = 9, vectors = 16;

[[noreturn]] static void fail(const std::string &why) {
  fprintf(stderr, "measure: %s\n", why.c_str());
  exit(1);
}

static Csr load(const char *name) {
  if (generators.count(name))
    return generators.at(name)();
  const compass_mtx *m = compass_mtx_read(name);
  if (m->error)
    fail(m->error);
  int n = m->ptr[m->rows];
  return {
      m->rows, m->cols, {m->ptr, m->ptr + m->rows + 1}, {m->idx, m->idx + n}, {m->val, m->val + n}};
}

static Csr lower_triangle(const Csr &a) {
  Csr lower{a.rows, a.cols};
  for (int i = 0; i < a.rows; i++) {
    for (int p = a.ptr[i]; p < a.ptr[i + 1] && a.idx[p] <= i; p++) {
      lower.idx.push_back(a.idx[p]);
      lower.val.push_back(a.val[p]);
    }
    lower.ptr.push_back(lower.idx.size());
  }
  return lower;
}

static void write(const Csr &whole, const char *path) {
  Csr a = whole.symmetric ? lower_triangle(whole) : whole;
  std::ofstream file(path);
  file << "%%MatrixMarket matrix coordinate real "
       << (whole.symmetric ? "symmetric\n" : "general\n") << a.rows << ' ' << a.cols << ' '
       << a.idx.size() << '\n';
  for (int i = 0; i < a.rows; i++)
    for (int p = a.ptr[i]; p < a.ptr[i + 1]; p++) {
      char line[80], *end = line;
      auto put = [&](auto number, char after) {
        end = std::to_chars(end, line + 79, number).ptr;
        *end++ = after;
      };
      put(i + 1, ' '), put(a.idx[p] + 1, ' '), put(a.val[p], '\n');
      file.write(line, end - line);
    }
  if (!file.flush())
    fail(std::string("cannot write ") + path);
}

static double status_bytes(const std::string &field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field)
    ;
  double kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

template <class F> static double seconds(F work) {
  double start = omp_get_wtime();
  work();
  return omp_get_wtime() - start;
}

struct Contender {
  std::string name;
  Kernel run;
  // What it took to prepare.
  double setup = 0, peak_bytes = 0, bytes = 0;
  bool checked = true;
  double best = INFINITY;
};

// Each inspection gets fresh pages from the system, as a program's first does.
static Contender from_library(const Csr &a, const char *library) {
  void *handle = dlopen(library, RTLD_NOW);
  if (!handle)
    fail(dlerror());
  if (void *function = dlsym(handle, "_mlir_ciface_sparsified"))
    return {"sparsifier", sparsifier(a, function)};
  auto inspect =
      (void *(*)(int, int, const int *, const int *, const double *))dlsym(handle, "k_inspect");
  auto run = (void (*)(void *, const double *, double *))dlsym(handle, "k_run");
  auto release = (void (*)(void *))dlsym(handle, "k_free");
  Contender tuned{library, {}, INFINITY};
  void *plan = nullptr;
  for (int attempt = 0; attempt < 2; attempt++) {
    release(plan);
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";
    double before = status_bytes("VmRSS:");
    tuned.setup = std::min(
        tuned.setup,
        seconds([&] { plan = inspect(a.rows, a.cols, a.ptr.data(), a.idx.data(), a.val.data()); }));
    tuned.peak_bytes = status_bytes("VmHWM:") - before;
    if (!plan)
      fail("the inspector failed");
  }
  tuned.bytes = ((int64_t (*)(void *))dlsym(handle, "k_bytes"))(plan);
  tuned.run = [=](const double *x, double *y) { run(plan, x, y); };
  return tuned;
}

// The first contender is the reference.
static void race(const Csr &a, int width, std::vector<Contender> contenders) {
  Aligned x(size_t(a.cols) * width), y(size_t(a.rows) * width), wanted;
  for (size_t j = 0; j < x.size(); j++)
    x[j] = 0.5 + uniform(j, 0);
  for (Contender &contender : contenders) {
    std::fill(y.begin(), y.end(), 0);
    contender.run(x.data(), y.data());
    if (wanted.size() == 0)
      wanted = y;
    if (contender.checked && !((y - wanted).norm() <= 1e-12 * wanted.norm()))
      fail(contender.name + " is wrong");
  }
  int calls = 1 + 2000000 / (a.idx.size() * width + 200);
  for (int round = 0; round < rounds; round++)
    for (Contender &contender : contenders) {
      // The first call fills the cache, as the call before does in a solver.
      contender.run(x.data(), y.data());
      double batch = seconds([&] {
        for (int call = 0; call < calls; call++)
          contender.run(x.data(), y.data());
      });
      contender.best = std::min(contender.best, batch / calls);
    }
  printf(R"({"rows": %d, "entries": %zu, "csr_bytes": %.0f, "contenders": {)", a.rows, a.idx.size(),
         a.bytes());
  for (const Contender &c : contenders)
    printf(R"(%s"%s": {"seconds": %g, "setup": %g, "peak": %.0f, "bytes": %.0f})",
           &c == &contenders[0] ? "" : ", ", c.name.c_str(), c.best, c.setup, c.peak_bytes,
           c.bytes);
  puts("}}");
}

int main(int argc, char **argv) {
  if (argc < 4)
    fail("usage: measure write|spmv|spmm MATRIX FILE...");
  std::string mode = argv[1];
  Csr a = load(argv[2]);
  if (mode == "write") {
    write(a, argv[3]);
    return 0;
  }
  std::vector<Contender> contenders;
  if (mode == "spmm") {
    a = lower_triangle(a);
    contenders.push_back({"openmp", symmetric_twin(a, vectors)});
  } else {
    contenders = {
        {"openmp", openmp_loop(a)}, {"eigen", eigen(a)}, {"read", read_arrays(a), 0, 0, 0, false}};
#ifdef WITH_MKL
    Contender peer{"mkl"};
    peer.setup = seconds([&] { peer.run = mkl(a); });
    contenders.push_back(peer);
#endif
  }
  for (int library = 3; library < argc; library++)
    contenders.push_back(from_library(a, argv[library]));
  race(a, mode == "spmm" ? vectors : 1, contenders);
}
