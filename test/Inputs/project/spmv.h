#ifdef __cplusplus
extern "C"
#endif
    void spmv(int n, const int *ptr, const int *col, const double *val, const double *x, double *y);
