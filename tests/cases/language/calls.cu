// Recursion, function pointers, virtual functions and structs by value, all under divergence.
/* launch
int n = 300;
int x[n] = random(0, 12);
int y[n][4];
calls<<<ceil_div(n, 96), 96>>>(y, x, n);
expect y for (i < n) {
  int a = 0, b = 1, v = x[i];
  for (int t = 0; t < v; t++) { b += a; a = b - a; }
  y[i][0] = a;
  y[i][1] = v % 3 == 0 ? v + 1 : v % 3 == 1 ? 2 * v : -v;
  y[i][2] = v % 2 ? v * v : 3 * v;
  y[i][3] = 7 + v % 5 + i + 10;
}
*/
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ int next(int v) { return v + 1; }
__device__ int twice(int v) { return 2 * v; }
__device__ int negate(int v) { return -v; }
__device__ int (*table[])(int) = {next, twice, negate};

struct Shape {
  __device__ virtual int area(int side) const = 0;
};
struct Square : Shape {
  __device__ int area(int side) const override { return side * side; }
};
struct Strip : Shape {
  __device__ int area(int side) const override { return 3 * side; }
};
__device__ __noinline__ int measure(const Shape &shape, int side) { return shape.area(side); }

struct Record {
  char digits[5];
  double weight;
};
__device__ __noinline__ Record bump(Record record, int at) {
  record.digits[at] += 7;
  record.weight += 10;
  return record;
}

__global__ void calls(int *y, const int *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int v = x[i];
  Square square;
  Strip strip;
  Record record = bump({{0, 1, 2, 3, 4}, (double)i}, v % 5);
  y[4 * i] = fibonacci(v);
  y[4 * i + 1] = table[v % 3](v);
  y[4 * i + 2] = measure(v % 2 ? (const Shape &)square : strip, v);
  y[4 * i + 3] = record.digits[v % 5] + (int)record.weight;
}
