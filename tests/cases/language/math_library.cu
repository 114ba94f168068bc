// CUDA's math library, with the slow paths that large arguments take.
/* launch
int n = 200;
float x[n] = random(0.1, 0.9) * pow(10, i % 8);
float y[n][8];
double z[n][4];
math_library<<<2, 100>>>(y, z, x);
expect within(1e-5, 1e-6) y[i][j] { double v = x[i], w = (float)(1 / x[i]); double all[] = {sin(v), tan(w), log(v), pow(v, 0.25), erf(w), atan2(v, 3), fmod(v, 7), cbrt(v)}; return all[j]; }
expect z[i][j] { double v = x[i]; double all[] = {cos(v * v * v), log1p(v), exp(-1 / v), (double)((long long)(v * 1e6) % 1000003)}; return all[j]; }
*/
__global__ void math_library(float *y, double *z, const float *x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i], w = 1 / v;
  double d = v;
  float singles[] = {sinf(v), tanf(w), logf(v), powf(v, 0.25f), erff(w), atan2f(v, 3), fmodf(v, 7), cbrtf(v)};
  double doubles[] = {cos(d * d * d), log1p(d), exp(-1 / d), (double)((long long)(d * 1e6) % 1000003)};
  for (int j = 0; j < 8; j++) y[8 * i + j] = singles[j];
  for (int j = 0; j < 4; j++) z[4 * i + j] = doubles[j];
}
