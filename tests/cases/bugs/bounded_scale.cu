// Scales a vector.
/* launch
int n = 512, threads = FIXED ? 128 : 256;
float x[n] = random();
bounded_scale<<<n / threads, threads>>>(x, 3.0f);
expect x[i] = 3 * x[i];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void __launch_bounds__(128) bounded_scale(float *x, float factor) {
  x[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}
