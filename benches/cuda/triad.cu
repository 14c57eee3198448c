#include "support.cuh"

__global__ void scaled_sum(int n, double s, const double *__restrict__ b, const double *__restrict__ c,
                           double *__restrict__ a) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) a[i] = b[i] + s * c[i];
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 20000000);
  DeviceArray<double> a(n), b(tabulate<double>(n, [](int i) { return i % 17; })),
      c(tabulate<double>(n, [](int i) { return i % 5; }));
  double seconds = best_seconds(10, [&] {
    scaled_sum<<<blocks_for(n), BLOCK>>>(n, 0.5, b.data, c.data, a.data);
    finish();
  });
  report(seconds, a.sum());
}
