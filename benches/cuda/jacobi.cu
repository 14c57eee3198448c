#include "support.cuh"

constexpr int ROWS = 16;

// A thread goes down ROWS rows, and keeps the one before and its own in registers.
__global__ void sweep(int n, const double *__restrict__ old, double *__restrict__ next, double *change) {
  int i = 1 + blockIdx.x * BLOCK + threadIdx.x, j = 1 + blockIdx.y * ROWS, row = n + 2, at = i + j * row;
  double largest = 0;
  if (i <= n) {
    double before = old[at - row], here = old[at];
    for (int last = min(n, j + ROWS - 1); j <= last; j++, at += row) {
      double after = old[at + row], value = 0.25 * (old[at - 1] + old[at + 1] + before + after);
      next[at] = value;
      largest = fmax(largest, fabs(value - here));
      before = here, here = after;
    }
  }
  largest = reduce_block(largest, Largest());
  // Doubles that are not negative are ordered as their bits are.
  if (threadIdx.x == 0) atomicMax(reinterpret_cast<long long *>(change), __double_as_longlong(largest));
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 2000), row = n + 2;
  auto start = tabulate<double>(row * row, [&](int at) { return (at - 1) % row == 0; });
  DeviceArray<double> u(start), v(start), result(1);
  dim3 grid(blocks_for(n), blocks_for(n, ROWS));
  double change = 0;
  auto step = [&](double *old, double *next) {
    result.clear();
    sweep<<<grid, BLOCK>>>(n, old, next, result.data);
    change = result.sum();
  };
  double seconds = best_seconds(20, [&] { step(u.data, v.data), step(v.data, u.data); });
  report(seconds, u.sum() + change);
}
