// A Python extension built with compass runs its loop on threads.
// RUN: %project
// RUN: include=$(%python -c 'import sysconfig; print(sysconfig.get_path("include"))')
// RUN: compass-cc -O2 -shared -fPIC -I"$include" -Dmain=check %s main.c spmv.c -o sparse.so
// RUN: %threaded %python -c 'import sparse; assert sparse.is_right()'
#include <Python.h>

int check(void);

static PyObject *is_right(PyObject *module, PyObject *unused) {
  return PyBool_FromLong(check() == 0);
}

static PyMethodDef methods[] = {{"is_right", is_right, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "sparse", NULL, -1, methods};

PyMODINIT_FUNC PyInit_sparse(void) { return PyModule_Create(&module); }
