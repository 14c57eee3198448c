#include "support.cuh"

__global__ void relax(int n, double *a) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) a[i] = 0.5 * a[i] + (i + 1);
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 1000);
  DeviceArray<double> a(n);
  a.clear();
  double seconds = best_seconds(5, [&] {
    for (int step = 0; step < 5000; step++) {
      relax<<<blocks_for(n), BLOCK>>>(n, a.data);
      finish();
    }
  });
  report(seconds, a.sum());
}
