// As much of CUDA 13's runtime as the twins use, on the driver's public interface, which is all that the simulator has.
// Kernels come from the PTX file whose path is the program's with ".ptx" added.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <errno.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>

namespace {

void require(CUresult status, const char *log = "") {
  if (status != CUDA_SUCCESS) std::fprintf(stderr, "the driver's status is %d\n%s\n", status, log), std::exit(1);
}

cudaError_t done(CUresult status) { return require(status), cudaSuccess; }

struct Card {
  CUmodule module;
  CUstream stream;
  std::map<const void *, CUfunction> kernels;
  dim3 grid, block;
  size_t shared_bytes;

  Card() {
    CUcontext context;
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxSetCurrent(context));
    require(cuStreamCreate(&stream, 0));
    std::string ptx;
    std::getline(std::ifstream(program_invocation_name + std::string(".ptx")), ptx, '\0');
    char log[1000] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    require(cuModuleLoadDataEx(&module, ptx.c_str(), 2, options, values), log);
  }
};

Card &card() {
  static Card card;
  return card;
}

}  // namespace

extern "C" {

// What nvcc's own code calls.
void **__cudaRegisterFatBinary(void *) { return card(), nullptr; }
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
char __cudaInitModule(void **) { return 1; }

void __cudaRegisterFunction(void **, const char *stub, char *, const char *name, ...) {
  require(cuModuleGetFunction(&card().kernels[stub], card().module, name));
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, CUstream) {
  card().grid = grid, card().block = block, card().shared_bytes = shared_bytes;
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, CUstream *stream) {
  *grid = card().grid, *block = card().block, *shared_bytes = card().shared_bytes, *stream = card().stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(CUfunction *kernel, const void *stub) { return *kernel = card().kernels.at(stub), cudaSuccess; }

cudaError_t __cudaLaunchKernel(CUfunction kernel, dim3 grid, dim3 block, void **values, size_t shared_bytes, CUstream stream) {
  return done(cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream, values, nullptr));
}

// What the twins call.
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char *cudaGetErrorString(cudaError_t) { return ""; }
cudaError_t cudaDeviceSynchronize() { return done(cuStreamSynchronize(card().stream)); }
cudaError_t cudaMalloc(void **address, size_t bytes) { return done(cuMemAlloc((CUdeviceptr *)address, bytes)); }
cudaError_t cudaFree(void *address) { return done(cuMemFree(CUdeviceptr(address))); }

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int device) {
  return done(cuDeviceGetAttribute(value, CUdevice_attribute(which), device));
}

cudaError_t cudaMemsetAsync(void *address, int value, size_t bytes, CUstream) {
  return done(cuMemsetD8Async(CUdeviceptr(address), value, bytes, card().stream));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, CUstream) {
  if (kind == cudaMemcpyHostToDevice) return done(cuMemcpyHtoDAsync(CUdeviceptr(to), from, bytes, card().stream));
  return done(cuMemcpyDtoHAsync(to, CUdeviceptr(from), bytes, card().stream));
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
  cudaMemcpyAsync(to, from, bytes, kind, nullptr);
  return cudaDeviceSynchronize();
}
}
