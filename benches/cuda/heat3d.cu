#include "support.cuh"

constexpr int WIDTH = 64, HEIGHT = BLOCK / WIDTH, DEPTH = 8;

// A thread climbs DEPTH planes, and keeps the one below and its own in registers.
__global__ void diffuse(int n, const double *__restrict__ old, double *__restrict__ next) {
  int i = 1 + blockIdx.x * WIDTH + threadIdx.x, j = 1 + blockIdx.y * HEIGHT + threadIdx.y, k = 1 + blockIdx.z * DEPTH;
  if (i > n || j > n) return;
  int row = n + 2, plane = row * row, at = i + j * row + k * plane;
  double below = old[at - plane], here = old[at];
  for (int last = min(n, k + DEPTH - 1); k <= last; k++, at += plane) {
    double above = old[at + plane];
    next[at] = 0.4 * here + 0.1 * (old[at - 1] + old[at + 1] + old[at - row] + old[at + row] + below + above);
    below = here, here = above;
  }
}

int main(int argc, char **argv) {
  int n = problem_size(argc, argv, 160), plane = (n + 2) * (n + 2);
  auto start = tabulate<double>(plane * (n + 2), [&](int at) { return at <= plane; });
  DeviceArray<double> u(start), v(start);
  dim3 grid(blocks_for(n, WIDTH), blocks_for(n, HEIGHT), blocks_for(n, DEPTH)), block(WIDTH, HEIGHT);
  auto step = [&](double *old, double *next) {
    diffuse<<<grid, block>>>(n, old, next);
    finish();
  };
  double seconds = best_seconds(20, [&] { step(u.data, v.data), step(v.data, u.data); });
  report(seconds, u.sum());
}
