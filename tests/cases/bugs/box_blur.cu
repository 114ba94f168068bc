// Averages each pixel with its left and right neighbours; the border is copied.
/* launch
int h = 6, w = 16;
float in[h][w] = random();
float out[h][w];
box_blur<<<1, dim3(w, h)>>>(out, in, w);
expect out[i][j] = j == 0 || j == w - 1 ? in[i][j] : (in[i][j - 1] + in[i][j] + in[i][j + 1]) / 3;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void box_blur(float *out, const float *in, int w) {
  int x = threadIdx.x, at = threadIdx.y * w + x;
  if (x == 0 || x == w - 1) {
    if (FIXED) out[at] = in[at];
    return;
  }
  out[at] = (in[at - 1] + in[at] + in[at + 1]) / 3;
}
