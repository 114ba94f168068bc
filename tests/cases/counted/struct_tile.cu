// Keeps structs of three floats in shared memory, and reads them through a call.
/* launch
int n = 2048;
float p[n][3] = random();
float y[n];
lengths<<<n / 128, 128>>>(y, (const Point *)p);
expect y[i] = p[i ^ 127][0] + p[i ^ 127][1] * p[i ^ 127][2];
*/
struct Point { float x, y, z; };
__device__ __noinline__ float mix(const Point *point) { return point->x + point->y * point->z; }
__global__ void lengths(float *y, const Point *p) {
  __shared__ Point tile[128];
  tile[threadIdx.x] = p[blockIdx.x * 128 + threadIdx.x];
  __syncthreads();
  y[blockIdx.x * 128 + threadIdx.x] = mix(&tile[127 - threadIdx.x]);
}
