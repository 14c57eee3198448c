#include "support.cuh"

__global__ void inner_product(int n, const double *__restrict__ x, const double *__restrict__ y, double *total) {
  double part = 0;
#pragma unroll 4
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) part += x[i] * y[i];
  part = reduce_block(part, Sum());
  if (threadIdx.x == 0) atomicAdd(total, part);
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 20000000), blocks = resident_blocks();
  DeviceArray<double> result(1), x(tabulate<double>(n, [](int i) { return i % 17; })),
      y(tabulate<double>(n, [](int i) { return 0.25 * (i % 5); }));
  double total = 0;
  double seconds = best_seconds(10, [&] {
    result.clear();
    inner_product<<<blocks, BLOCK>>>(n, x.data, y.data, result.data);
    total = result.sum();
  });
  report(seconds, total);
}
