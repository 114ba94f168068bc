// Maps brightness through a piecewise linear curve.
/* launch
int n = 65;
float in[n] = i / 64.0f;
float out[n];
tone_curve<<<1, n>>>(out, in);
expect out[i] = in[i] <= 0.5 ? in[i] / 2 : 0.25 + (in[i] - 0.5) * 1.5;
*/
#ifndef FIXED
#define FIXED 0
#endif

__constant__ float knots[5] = {0, 0.125f, 0.25f, 0.625f, 1};
__constant__ float gain[2] = {1, 1};

__global__ void tone_curve(float *out, const float *in) {
  float at = in[threadIdx.x] * 4;
  int k = FIXED ? min((int)at, 3) : (int)at;
  float part = at - k;
  out[threadIdx.x] = gain[threadIdx.x & 1] * (knots[k] * (1 - part) + knots[k + 1] * part);
}
