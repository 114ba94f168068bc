// Gives the length of each row.
/* launch
float in[32][12] = random();
float norm[32];
row_norms<<<1, 32>>>(norm, in, 12);
expect norm[r] { double s = 0; for (int c = 0; c < 12; c++) s += in[r][c] * in[r][c]; return sqrt(s); }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void row_norms(float *norm, const float *in, int cols) {
  const float *row = in + threadIdx.x * cols;
  float sum;
  if (FIXED) sum = 0;
  for (int c = 0; c < cols; c++) sum += row[c] * row[c];
  norm[threadIdx.x] = sqrtf(sum);
}
