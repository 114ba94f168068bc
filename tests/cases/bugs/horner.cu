// Evaluates a cubic of its own for each element.
/* launch
int n = 64;
float terms[n][4] = random();
float x[n] = random();
float y[n];
horner<<<1, n>>>(y, x, terms);
expect y[i] = ((terms[i][3] * x[i] + terms[i][2]) * x[i] + terms[i][1]) * x[i] + terms[i][0];
*/
#ifndef FIXED
#define FIXED 0
#endif

constexpr int DEGREE = 3;

__global__ void horner(float *y, const float *x, const float *terms) {
  int id = threadIdx.x;
  float c[DEGREE + FIXED];
#pragma unroll
  for (int d = 0; d <= DEGREE; d++) c[d] = terms[id * (DEGREE + 1) + d];
  float sum = 0;
#pragma unroll
  for (int d = DEGREE; d >= 0; d--) sum = sum * x[id] + c[d];
  y[id] = sum;
}
