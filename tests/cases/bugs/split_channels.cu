// Turns interleaved RGB into planes, 32 pixels a warp.
/* launch
float rgb[64][3] = random();
float planes[3][64];
split_channels<<<1, 64>>>(planes, rgb, 64);
expect planes[c][p] = rgb[p][c];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void split_channels(float *planes, const float *rgb, int pixels) {
  __shared__ float staging[2][96];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float *mine = staging[warp];
  for (int k = 0; k < 3; k++) mine[k * 32 + lane] = rgb[warp * 96 + k * 32 + lane];
#if FIXED
  __syncwarp();
#endif
  for (int c = 0; c < 3; c++) planes[c * pixels + threadIdx.x] = mine[lane * 3 + c];
}
