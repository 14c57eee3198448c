#include "support.cuh"

// A warp for each row, as the directives of the Fortran program ask.
__global__ void multiply(int n, const int *__restrict__ first, const int *__restrict__ column,
                         const double *__restrict__ entries, const double *__restrict__ x, double *__restrict__ y) {
  int row = blockIdx.x * (BLOCK / WARP) + threadIdx.x / WARP, lane = threadIdx.x % WARP;
  if (row >= n) return;
  double total = 0;
  for (int k = first[row] + lane, end = first[row + 1]; k < end; k += WARP) total += entries[k] * x[column[k]];
  total = reduce_warp(total, Sum());
  if (lane == 0) y[row] = total;
}

int main(int argc, char **argv) {
  constexpr int WIDEST = 48;
  int n = problem_size(argc, argv, 300000);
  std::vector<int> starts{0}, columns;
  std::vector<double> values;
  for (int row = 1; row <= n; row++) {
    for (int k = 1; k <= WIDEST - row % 23; k++) columns.push_back((row + k * k) % n), values.push_back(1.0 / k);
    starts.push_back(int(columns.size()));
  }
  DeviceArray<int> first(starts), column(columns);
  DeviceArray<double> entries(values), x(tabulate<double>(n, [](int row) { return row % 7; })), y(n);
  double seconds = best_seconds(10, [&] {
    multiply<<<blocks_for(n, BLOCK / WARP), BLOCK>>>(n, first.data, column.data, entries.data, x.data, y.data);
    finish();
  });
  report(seconds, y.sum());
}
