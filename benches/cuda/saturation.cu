#include "support.cuh"

__device__ double moist_theta(double t, double p) {
  double vapour = 6.112 * exp(17.67 * (t - 273.15) / (t - 29.65));
  return t * pow(1000 / p, 0.286) + 1550 * log(1 + vapour / p);
}

__global__ void diagnose(int n, const double *__restrict__ t, const double *__restrict__ p, double *__restrict__ theta) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) theta[i] = moist_theta(t[i], p[i]);
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 2000000);
  DeviceArray<double> theta(n), t(tabulate<double>(n, [](int i) { return 230 + i % 73; })),
      p(tabulate<double>(n, [](int i) { return 500 + i % 499; }));
  double seconds = best_seconds(10, [&] {
    diagnose<<<blocks_for(n), BLOCK>>>(n, t.data, p.data, theta.data);
    finish();
  });
  report(seconds, theta.sum());
}
