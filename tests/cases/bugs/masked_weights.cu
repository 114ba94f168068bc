// Gives the log of each row's sum of exponentials, in one pass over masked scores.
/* launch
float scores[32][8] = random();
int from[32] = i % 3;
float out[32];
masked_weights<<<1, 32>>>(out, scores, from, 8);
expect out[r] { double s = 0; for (int c = from[r]; c < 8; c++) s += exp(scores[r][c]); return log(s); }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void masked_weights(float *out, const float *scores, const int *from, int cols) {
  int r = threadIdx.x;
  float top = FIXED ? -1e30f : -INFINITY, sum = 0;
  for (int c = 0; c < cols; c++) {
    float score = c >= from[r] ? scores[r * cols + c] : -INFINITY;
    float higher = fmaxf(top, score);
    sum = sum * __expf(top - higher) + __expf(score - higher);
    top = higher;
  }
  out[r] = top + __logf(sum);
}
