// What a GPU sustains at best, for the roofline. The script's `sms` is set to the GPU's.
/* launch
int sms = 1;
float4 data[1 << 25] = random();
float result[1];
read_memory<<<32 * sms, 256>>>(result, data, 1 << 25);
multiply<float><<<16 * sms, 256>>>(result, 256);
multiply<double><<<16 * sms, 256>>>(result, 64);
*/
__global__ void read_memory(float *result, const float4 *__restrict__ data, int count) {
  float sum = 0;
#pragma unroll 4
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    sum += data[i].x + data[i].y + data[i].z + data[i].w;
  if (sum == 1e30f) *result = sum;
}

// Each round is 128 fused multiply-adds a thread.
template <class T> __global__ void multiply(float *result, int rounds) {
  T values[8], sum = 0;
  for (int i = 0; i < 8; i++) values[i] = threadIdx.x + i;
#pragma unroll 1
  for (int round = 0; round < rounds; round++)
#pragma unroll
    for (int i = 0; i < 128; i++) values[i % 8] = values[i % 8] * (T)-0.001 + values[i % 8];
  for (int i = 0; i < 8; i++) sum += values[i];
  if (sum == (T)-1) *result = sum;
}
