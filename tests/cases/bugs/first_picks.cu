// Adds the weights of the first two positive elements of each row; column 0 stands in for a missing one.
/* launch
int in[32][8] = j == 1 || (j == 5 && i % 4 != 3);
float weights[8] = random();
float out[32];
first_picks<<<1, 32>>>(out, in, weights, 8);
expect out[i] = weights[1] + weights[i % 4 != 3 ? 5 : 0];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void first_picks(float *out, const int *in, const float *weights, int cols) {
  int picks[8], found = 0;
  if (FIXED) picks[0] = picks[1] = 0;
  for (int c = 0; c < cols; c++)
    if (in[threadIdx.x * cols + c] > 0) picks[found++] = c;
  out[threadIdx.x] = weights[picks[0] & 7] + weights[picks[1] & 7];
}
