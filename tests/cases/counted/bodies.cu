// Each thread sums over all bodies, which are read from a shared tile of float4.
/* launch
int n = 512;
float4 body[n] = random();
float pull[n];
attract<<<n / 128, 128>>>(pull, body, n);
expect within(1e-3, 1e-3) pull[i] { double s = 0; for (int t = 0; t < n; t++) s += body[t].w * (body[t].x - body[i].x) + body[t].y * body[t].z; return s; }
*/
__global__ void attract(float *pull, const float4 *body, int n) {
  __shared__ float4 tile[128];
  int i = blockIdx.x * 128 + threadIdx.x;
  float x = body[i].x, sum = 0;
  for (int first = 0; first < n; first += 128) {
    tile[threadIdx.x] = body[first + threadIdx.x];
    __syncthreads();
    for (int t = 0; t < 128; t++) sum += tile[t].w * (tile[t].x - x) + tile[t].y * tile[t].z;
    __syncthreads();
  }
  pull[i] = sum;
}
