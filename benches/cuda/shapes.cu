// usage: shapes N SHAPE
#include <cmath>
#include <map>
#include <string>

#include "support.cuh"

constexpr int LEVELS = 64, BINS = 16, REPETITIONS = 3;
constexpr int WIDTH = 32, HEIGHT = BLOCK / WIDTH;
constexpr double GRAVITY = 9.81;

static std::vector<double> count_round(int count, int period) {
  return tabulate<double>(count, [&](int at) { return at % period; });
}

static std::vector<double> filled(int count, double value) { return std::vector<double>(count, value); }

static double squares(const std::vector<double> &values) {
  double total = 0;
  for (double value : values) total += value * value;
  return total;
}

template <class F> double time_launch(F launch) {
  return best_seconds(REPETITIONS, [&] { launch(), finish(); });
}

// A thread for each point of a grid with a halo.

__global__ void module_stencil(int nx, int ny, double c, const double *__restrict__ u, const double *__restrict__ kx,
                               double *__restrict__ v) {
  int i = blockIdx.x * WIDTH + threadIdx.x, j = blockIdx.y * HEIGHT + threadIdx.y, k = blockIdx.z;
  if (i >= nx || j >= ny) return;
  int row = nx + 2, plane = row * (ny + 2), at = i + 1 + (j + 1) * row + (k + 1) * plane;
  double around = u[at - 1] + u[at + 1] + u[at - row] + u[at + row] + u[at - plane] + u[at + plane];
  v[at] = u[at] + c * kx[i + nx * (j + ny * k)] * (around - 6 * u[at]);
}

__global__ void nest(int nx, int ny, double c, const double *__restrict__ u, const double *__restrict__ kx,
                     double *__restrict__ v) {
  int i = blockIdx.x * WIDTH + threadIdx.x, j = blockIdx.y * HEIGHT + threadIdx.y, k = blockIdx.z;
  if (i >= nx || j >= ny) return;
  int at = i + 1 + (nx + 2) * (j + 1 + (ny + 2) * (k + 1));
  v[at] = u[at] * c + kx[i + nx * (j + ny * k)];
}

static void run_on_grid(int n, decltype(nest) kernel, double c) {
  int nx = 2 * n, ny = n, nz = n / 2;
  auto start = count_round((nx + 2) * (ny + 2) * (nz + 2), 7);
  DeviceArray<double> u(start), v(start), kx(filled(nx * ny * nz, 0.5));
  dim3 grid(blocks_for(nx, WIDTH), blocks_for(ny, HEIGHT), nz), block(WIDTH, HEIGHT);
  double seconds = time_launch([&] { kernel<<<grid, block>>>(nx, ny, c, u.data, kx.data, v.data); });
  report(seconds, squares(v.to_host()));
}

__global__ void components(int n, double dt, const double *__restrict__ mom, const double *__restrict__ p,
                           double *__restrict__ rho, double *__restrict__ e) {
  int i = blockIdx.x * WIDTH + threadIdx.x, j = blockIdx.y * HEIGHT + threadIdx.y, row = j + n * blockIdx.z;
  if (i >= n || j >= n) return;
  int at = i + n * row, left = i + (n + 2) * row;
  double difference = mom[left + 2] - mom[left];
  rho[at] -= dt * difference;
  e[at] -= dt * p[at] * difference;
}

static void run_components(int n) {
  int points = n * n * n;
  DeviceArray<double> rho(filled(points, 1)), e(filled(points, 2)), p(filled(points, 3)),
      mom(count_round((n + 2) * n * n, 5));
  dim3 grid(blocks_for(n, WIDTH), blocks_for(n, HEIGHT), n), block(WIDTH, HEIGHT);
  double seconds = time_launch([&] { components<<<grid, block>>>(n, 0.125, mom.data, p.data, rho.data, e.data); });
  report(seconds, squares(rho.to_host()) + squares(e.to_host()));
}

// A thread for each column. Work arrays of a size that the compiler does not know lie level by level, as the data does.

struct Columns {
  int count, levels;
  const double *t, *table;
  double *q, *rain, *work, *more_work;
};

__device__ double column(int levels, int stride, const double *__restrict__ t, double *__restrict__ q,
                         const double *__restrict__ table) {
  double flux = 0;
  for (int k = 0; k < levels; k++) {
    double value = q[k * stride] + GRAVITY * table[int(t[k * stride]) % 8] + flux * 0.01;
    q[k * stride] = value;
    flux = flux * 0.5 + value;
  }
  return flux;
}

__global__ void column_fixed(Columns c) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= c.count) return;
  double t[LEVELS], q[LEVELS];
  for (int k = 0; k < LEVELS; k++) t[k] = c.t[i + k * c.count], q[k] = c.q[i + k * c.count];
  double flux = column(LEVELS, 1, t, q, c.table);
  for (int k = 0; k < LEVELS; k++) c.q[i + k * c.count] = q[k];
  c.rain[i] = flux;
}

__global__ void column_runtime(Columns c) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= c.count) return;
  for (int k = 0, at = i; k < c.levels; k++, at += c.count) c.work[at] = c.t[at], c.more_work[at] = c.q[at];
  double flux = column(c.levels, c.count, c.work + i, c.more_work + i, c.table);
  for (int k = 0, at = i; k < c.levels; k++, at += c.count) c.q[at] = c.more_work[at];
  c.rain[i] = flux;
}

__global__ void column_sections(Columns c) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < c.count) c.rain[i] = column(c.levels, c.count, c.t + i, c.q + i, c.table);
}

__device__ void smooth(int levels, int stride, double *__restrict__ q, double *__restrict__ w) {
  for (int k = 0; k < levels; k++) w[k * stride] = q[k * stride];
  for (int k = 1; k < levels - 1; k++) {
    q[k * stride] = 0.5 * w[k * stride] + 0.25 * (w[(k - 1) * stride] + w[(k + 1) * stride]);
  }
}

__global__ void column_automatic(Columns c) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < c.count) smooth(c.levels, c.count, c.q + i, c.work + i);
}

static void run_on_columns(int n, decltype(column_fixed) kernel) {
  int count = n * n * n / LEVELS, points = count * LEVELS;
  auto each = [&](auto element) {
    return tabulate<double>(points, [&](int at) { return element((at - 1) % count + 1, (at - 1) / count + 1); });
  };
  DeviceArray<double> t(each([](int i, int k) { return 200 + (i + k) % 50; })),
      q(each([](int i, int k) { return i * k % 3; })), table(tabulate<double>(8, [](int i) { return 0.125 * i; })),
      rain(filled(count, 0)), work(points), more_work(points);
  Columns columns{count, LEVELS, t.data, table.data, q.data, rain.data, work.data, more_work.data};
  double seconds = time_launch([&] { kernel<<<blocks_for(count), BLOCK>>>(columns); });
  report(seconds, squares(q.to_host()) + rain.sum());
}

// Reductions, by blocks that fill the card at most once. Their results start and end on the host, as the directives ask.

static int reducing_blocks(int points) { return std::min(resident_blocks(), blocks_for(points)); }

template <class F> double time_round_trip(std::vector<double> &values, F launch) {
  DeviceArray<double> copy(values.size());
  return best_seconds(REPETITIONS, [&] {
    check(cudaMemcpyAsync(copy.data, values.data(), values.size() * sizeof(double), cudaMemcpyHostToDevice));
    launch(copy.data);
    values = copy.to_host();
  });
}

__global__ void array_reduction(int n, const int *__restrict__ key, double *h) {
  __shared__ double bins[BINS];
  if (threadIdx.x < BINS) bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) atomicAdd(&bins[key[i] - 1], 1.0);
  __syncthreads();
  if (threadIdx.x < BINS) atomicAdd(&h[threadIdx.x], bins[threadIdx.x]);
}

static void run_array_reduction(int n) {
  int points = n * n * n, blocks = reducing_blocks(points);
  DeviceArray<int> key(tabulate<int>(points, [](int i) { return 1 + i * 7 % BINS; }));
  auto h = filled(BINS, 0);
  double seconds = time_round_trip(h, [&](double *copy) { array_reduction<<<blocks, BLOCK>>>(points, key.data, copy); });
  report(seconds, squares(h));
}

__global__ void sum_intrinsic(int n, const double *__restrict__ v, double *total) {
  double part = 0;
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) part += v[i];
  part = reduce_block(part, Sum());
  if (threadIdx.x == 0) atomicAdd(total, part);
}

static void run_sum_intrinsic(int n) {
  int points = (2 * n + 2) * (n + 2) * (n / 2 + 2), blocks = reducing_blocks(points);
  DeviceArray<double> v(count_round(points, 7)), result(1);
  double total = 0;
  double seconds = best_seconds(REPETITIONS, [&] {
    result.clear();
    sum_intrinsic<<<blocks, BLOCK>>>(points, v.data, result.data);
    total = result.sum();
  });
  report(seconds, total);
}

// The values are not negative, and so are ordered as their bits are.
__global__ void atomic_max(int n, const double *__restrict__ a, double *m) {
  double largest = 0, total = 0;
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) {
    largest = fmax(largest, a[i]), total += a[i];
  }
  largest = reduce_block(largest, Largest()), total = reduce_block(total, Sum());
  if (threadIdx.x != 0) return;
  atomicMax(reinterpret_cast<long long *>(&m[0]), __double_as_longlong(largest));
  atomicAdd(&m[1], total);
}

static int side_of(int n) { return int(std::sqrt(n * n * n / 2.0)); }

static void run_atomic_max(int n) {
  int points = side_of(n) * side_of(n), blocks = reducing_blocks(points);
  DeviceArray<double> a(count_round(points, 1013));
  auto m = filled(2, 0);
  double seconds = time_round_trip(m, [&](double *copy) { atomic_max<<<blocks, BLOCK>>>(points, a.data, copy); });
  report(seconds, m[0] + m[1]);
}

// A block turns a square over in shared memory, so that it both reads and writes along rows.
__global__ void tiled_transpose(int n, const double *__restrict__ a, double *__restrict__ b) {
  __shared__ double tile[WIDTH][WIDTH + 1];
  int x = blockIdx.x * WIDTH, y = blockIdx.y * WIDTH, lane = threadIdx.x;
  for (int step = 0; step < WIDTH; step += HEIGHT) {
    int row = threadIdx.y + step;
    if (x + lane < n && y + row < n) tile[row][lane] = a[x + lane + (y + row) * n];
  }
  __syncthreads();
  for (int step = 0; step < WIDTH; step += HEIGHT) {
    int row = threadIdx.y + step;
    if (y + lane < n && x + row < n) b[y + lane + (x + row) * n] = tile[lane][row];
  }
}

static void run_tiled_transpose(int n) {
  int side = side_of(n), tiles = blocks_for(side, WIDTH);
  DeviceArray<double> a(count_round(side * side, 1013)), b(side * side);
  double seconds = time_launch([&] { tiled_transpose<<<dim3(tiles, tiles), dim3(WIDTH, HEIGHT)>>>(side, a.data, b.data); });
  auto first_column = b.to_host();
  first_column.resize(side);
  report(seconds, squares(first_column) + b.sum());
}

int main(int argc, char **argv) {
  auto run_nest = [](int n) { run_on_grid(n, nest, 0.5); };
  const std::map<std::string, void (*)(int)> shapes{
      {"module_stencil", [](int n) { run_on_grid(n, module_stencil, 0.25); }},
      {"components", run_components},
      {"column_fixed", [](int n) { run_on_columns(n, column_fixed); }},
      {"column_runtime", [](int n) { run_on_columns(n, column_runtime); }},
      {"column_sections", [](int n) { run_on_columns(n, column_sections); }},
      {"column_automatic", [](int n) { run_on_columns(n, column_automatic); }},
      {"kernels_nest", run_nest},
      {"outer_only", run_nest},
      {"loop_on_each", run_nest},
      {"array_reduction", run_array_reduction},
      {"sum_intrinsic", run_sum_intrinsic},
      {"tiled_transpose", run_tiled_transpose},
      {"atomic_max", run_atomic_max},
  };
  auto shape = shapes.find(argc > 2 ? argv[2] : "");
  if (shape == shapes.end()) return std::fprintf(stderr, "no shape has that name\n"), 1;
  shape->second(problem_size(argc, argv, 32));
}
