#include "support.cuh"

// Too many for shared memory.
constexpr int BINS = 65521;

__global__ void tally(int n, const int *__restrict__ keys, int *__restrict__ counts) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) atomicAdd(&counts[keys[i] - 1], 1);
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 4000000), key = 1;
  DeviceArray<int> counts(BINS), keys(tabulate<int>(n, [&](int i) { return key = i == 1 ? 1 : 17 * key % BINS; }));
  counts.clear();
  double seconds = best_seconds(5, [&] {
    tally<<<blocks_for(n), BLOCK>>>(n, keys.data, counts.data);
    finish();
  });
  double squares = 0;
  for (double count : counts.to_host()) squares += count * count;
  report(seconds, squares);
}
