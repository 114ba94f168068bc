// One function reads every state space through generic addresses, at several widths.
/* launch
double x[40] = i + 0.5;
double y[40][6];
Settings settings = {{1, 2, 3, 4}};
state_spaces<<<1, 40, 40 * sizeof(double)>>>(y, x, settings);
expect y[i][j] = j == 0 ? i + 0.5 : j == 1 ? 39.5 - i : j == 2 ? i + i % 4 : j == 3 ? 10 * (i % 4) : j == 4 ? i % 4 + 1 : 101 + i % 2;
*/
struct Settings {
  double values[4];
};
__constant__ double tens[4] = {0, 10, 20, 30};
__device__ double hundreds[3] = {100, 101, 102};
__device__ double *second = hundreds + 1;

__device__ __noinline__ double read(const double *from) {
  union {
    double whole;
    unsigned short parts[4];
  } value;
  for (int at = 0; at < 4; at++) value.parts[at] = ((const unsigned short *)from)[at];
  return value.whole == *from ? value.whole : -1;
}

__global__ void state_spaces(double *y, const double *x, const __grid_constant__ Settings settings) {
  extern __shared__ double staged[];
  int i = threadIdx.x;
  double own[4] = {i + 0., i + 1., i + 2., i + 3.};
  staged[i] = x[i];
  __syncthreads();
  const double *places[] = {x + i, staged + 39 - i, own + i % 4, tens + i % 4, settings.values + i % 4, second + i % 2};
  // In each pass the lanes read different spaces.
  for (int pass = 0; pass < 6; pass++) {
    int j = (i + pass) % 6;
    bool may_be_copied = j == 4 && __CUDACC_VER_MAJOR__ < 13; // Under -G, early compilers put `settings` on the stack.
    bool is_placed = __isShared(places[j]) == (j == 1) && (may_be_copied || __isLocal(places[j]) == (j == 2));
    y[6 * i + j] = is_placed ? read(places[j]) : -2;
  }
}
