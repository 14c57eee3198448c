#include "support.cuh"

constexpr int LEVELS = 60;

// The values of the level before stay in registers.
__global__ void solve(int n, const double *__restrict__ rhs, double *__restrict__ work, double *__restrict__ x) {
  int at = blockIdx.x * BLOCK + threadIdx.x;
  if (at >= n) return;
  double factor = work[at] = -0.25, value = x[at] = 0.25 * rhs[at];
  for (int k = 1; k < LEVELS; k++) {
    at += n;
    double pivot = 1 / (4 + factor);
    work[at] = factor = -pivot;
    x[at] = value = (rhs[at] + value) * pivot;
  }
  for (int k = 1; k < LEVELS; k++) {
    at -= n;
    x[at] = value = x[at] - work[at] * value;
  }
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 40000);
  auto right_side = [&](int at) { return ((at - 1) % n + 1 + (at - 1) / n + 1) % 11; };
  DeviceArray<double> rhs(tabulate<double>(n * LEVELS, right_side)), work(n * LEVELS), x(n * LEVELS);
  double seconds = best_seconds(10, [&] {
    solve<<<blocks_for(n), BLOCK>>>(n, rhs.data, work.data, x.data);
    finish();
  });
  report(seconds, x.sum());
}
