// What the CUDA twins share. Each one computes and reports what the Fortran program of its name does,
// and like that program waits for every kernel.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int BLOCK = 256, WARP = 32;

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

inline int problem_size(int argc, char **argv, int fallback) { return argc > 1 ? std::atoi(argv[1]) : fallback; }
inline int blocks_for(size_t count, int each = BLOCK) { return int((count + each - 1) / each); }

// Blocks that fill the card once.
inline int resident_blocks() {
  int processors, threads;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  return processors * (threads / BLOCK);
}

template <class T> struct DeviceArray {
  T *data;
  size_t count;
  explicit DeviceArray(size_t count) : count(count) { check(cudaMalloc(&data, count * sizeof(T))); }
  explicit DeviceArray(const std::vector<T> &host) : DeviceArray(host.size()) {
    check(cudaMemcpy(data, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { cudaFree(data); }
  void clear() { check(cudaMemsetAsync(data, 0, count * sizeof(T))); }
  std::vector<T> to_host() const {
    std::vector<T> host(count);
    check(cudaGetLastError());
    check(cudaMemcpy(host.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
  }
  double sum() const {
    double total = 0;
    for (T value : to_host()) total += value;
    return total;
  }
};

// `element` takes Fortran's subscript, which starts at 1.
template <class T, class F> std::vector<T> tabulate(int count, F element) {
  std::vector<T> values(count);
  for (int i = 0; i < count; i++) values[i] = T(element(i + 1));
  return values;
}

template <class F> double best_seconds(int repetitions, F work) {
  double best = 1e300;
  finish();
  for (int repetition = 0; repetition < repetitions; repetition++) {
    auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

inline void report(double seconds, double checksum) { std::printf("seconds %.8e\nchecksum %.15e\n", seconds, checksum); }

struct Sum {
  __device__ double operator()(double a, double b) const { return a + b; }
};
struct Largest {
  __device__ double operator()(double a, double b) const { return fmax(a, b); }
};

template <class Op> __device__ double reduce_warp(double value, Op op) {
  for (int distance = WARP / 2; distance > 0; distance /= 2) value = op(value, __shfl_xor_sync(~0u, value, distance));
  return value;
}

// Thread 0 gets the result. Zero must be neutral.
template <class Op> __device__ double reduce_block(double value, Op op) {
  __shared__ double of_warp[BLOCK / WARP];
  value = reduce_warp(value, op);
  if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = value;
  __syncthreads();
  return threadIdx.x < WARP ? reduce_warp(threadIdx.x < BLOCK / WARP ? of_warp[threadIdx.x] : 0.0, op) : 0.0;
}
