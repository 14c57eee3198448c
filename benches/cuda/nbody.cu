#include "support.cuh"

// A thread for each body. The others pass by in tiles, through shared memory.
__global__ void attract(int n, const float *__restrict__ x, const float *__restrict__ y, const float *__restrict__ z,
                        float *__restrict__ pull) {
  __shared__ float4 tile[BLOCK];
  int i = blockIdx.x * BLOCK + threadIdx.x, own = min(i, n - 1);
  float px = x[own], py = y[own], pz = z[own], fx = 0, fy = 0, fz = 0;
  for (int first = 0; first < n; first += BLOCK) {
    int j = first + threadIdx.x, count = min(BLOCK, n - first);
    if (j < n) tile[threadIdx.x] = make_float4(x[j], y[j], z[j], 0);
    __syncthreads();
#pragma unroll 8
    for (int k = 0; k < count; k++) {
      float dx = tile[k].x - px, dy = tile[k].y - py, dz = tile[k].z - pz;
      float w = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      w = w * w * w;
      fx += w * dx, fy += w * dy, fz += w * dz;
    }
    __syncthreads();
  }
  if (i < n) pull[i] = sqrtf(fx * fx + fy * fy + fz * fz);
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 12000);
  auto axis = [&](int period) { return tabulate<float>(n, [&](int i) { return i % period; }); };
  DeviceArray<float> x(axis(31)), y(axis(37)), z(axis(41)), pull(n);
  double seconds = best_seconds(5, [&] {
    attract<<<blocks_for(n), BLOCK>>>(n, x.data, y.data, z.data, pull.data);
    finish();
  });
  report(seconds, pull.sum());
}
