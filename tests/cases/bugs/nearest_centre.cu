// Labels each point with its nearest centre.
/* launch
int k = 5;
float centres[k] = i;
float points[64] = random(0, 4);
int label[64] = 0;
nearest_centre<<<1, 64>>>(label, points, centres, k);
expect label[i] = (int)(points[i] + 0.5);
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void nearest_centre(int *label, const float *points, const float *centres, int k) {
  __shared__ float cached[8];
  int t = threadIdx.x;
  if (t < k) cached[t] = centres[t];
  __syncthreads();
  float best = 1e30f;
  for (int c = 0; c < (FIXED ? k : 8); c++) {
    float distance = fabsf(points[t] - cached[c]);
    if (distance < best) {
      best = distance;
      label[t] = c;
    }
  }
}
