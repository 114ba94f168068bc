// Column sums through dynamic shared memory whose pitch is an argument.
/* launch
int width = 48;
float in[8][32][width] = random();
float out[8][32];
sums<<<8, 32, 32 * width * 4>>>(out, in, width);
expect out[b][r] { double s = 0; for (int c = 0; c < width; c++) s += in[b][r][c]; return s; }
*/
__global__ void sums(float *out, const float *in, int width) {
  extern __shared__ float tile[];
  for (int at = threadIdx.x; at < 32 * width; at += 32) tile[at] = in[blockIdx.x * 32 * width + at];
  __syncthreads();
  float sum = 0;
  for (int c = 0; c < width; c++) sum += tile[threadIdx.x * width + c];
  out[blockIdx.x * 32 + threadIdx.x] = sum;
}
