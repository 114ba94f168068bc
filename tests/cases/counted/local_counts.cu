// Each thread counts digits in an array of its own, which lives in local memory.
/* launch
int n = 1024;
int x[16][n] = random(0, 23);
int most[n];
mode<<<n / 128, 128>>>(most, x, n);
expect most[i] { int s = 0; for (int t = 0; t < 16; t++) s += x[t][i] == x[0][i]; return s; }
*/
__global__ void mode(int *most, const int *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, counts[24] = {};
  for (int t = 0; t < 16; t++) counts[x[t * n + i]]++;
  most[i] = counts[x[i]];
}
