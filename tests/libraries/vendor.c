/* Stands in for cuBLAS and cuFFT, or with -DAMD for hipBLAS and hipFFT, and prints what it is given. */
#include <stdio.h>

#ifdef AMD
#define BLAS(name) hipblas##name
#define FFT(name) hipfft##name
typedef long Plan;
enum { INVALID_VALUE = 3 };
#define PLAN 0x700000007
#else
#define BLAS(name) cublas##name##_v2
#define FFT(name) cufft##name
typedef int Plan;
enum { INVALID_VALUE = 7 };
#define PLAN 7
#endif

static struct Handle { void *stream; int mode; } only;
static const char *side_of(const void *address) { return (unsigned long)address >> 62 ? "device" : "host"; }

int BLAS(Create)(struct Handle **handle) { *handle = &only; return 0; }
int BLAS(SetStream)(struct Handle *handle, void *stream) { handle->stream = stream; return 0; }
int BLAS(GetStream)(struct Handle *handle, void **stream) { *stream = handle->stream; return 0; }
int BLAS(SetPointerMode)(struct Handle *handle, int mode) { handle->mode = mode; return 0; }
int BLAS(GetPointerMode)(struct Handle *handle, int *mode) { *mode = handle->mode; return 0; }
int BLAS(Dtrmm)(struct Handle *handle, int side, int uplo, int trans, int diag, int m, int n, const double *alpha,
    const double *a, int lda, const double *b, int ldb, double *c, int ldc) {
  fprintf(stderr, "trmm %d %d %d %d, %d %d %g %s %d %d %d %d\n", side, uplo, trans, diag, m, n, *alpha, side_of(a), lda, ldb,
    b == c, ldc);
  return 0;
}
int BLAS(Dnrm2)(struct Handle *handle, int n, const double *x, int step, double *result) {
  fprintf(stderr, "nrm2 mode %d to the %s, stream %d\n", handle->mode, side_of(result), handle->stream != NULL);
  if (!handle->mode) *result = 5;
  return n < 0 ? INVALID_VALUE : 0;
}

int FFT(Plan2d)(Plan *plan, int nx, int ny, int type) { *plan = PLAN; return !(nx == 2 && ny == 3 && type == 0x69); }
int FFT(ExecZ2Z)(Plan plan, void *from, void *to, int direction) {
  fprintf(stderr, "z2z %d %s %d\n", plan == PLAN, side_of(from), direction);
  return 0;
}
