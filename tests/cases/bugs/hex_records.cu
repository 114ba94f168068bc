// Prints each value as three hexadecimal digits, with nothing between them.
/* launch
int values[64] = random(0, 4096);
char text[64][3];
hex_records<<<1, 64>>>(text, values);
expect text[i][j] { int d = (int)values[i] >> (8 - 4 * j) & 15; return d < 10 ? 48 + d : 87 + d; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__device__ void put_hex(char *to, int value, bool terminate) {
  if (terminate) to[3] = 0;
  for (int k = 0; k < 3; k++) {
    int digit = value >> (8 - 4 * k) & 15;
    to[k] = digit < 10 ? '0' + digit : 'a' + digit - 10;
  }
}

__global__ void hex_records(char *text, const int *values) {
  __shared__ char line[64 * 3 + 1];
  put_hex(line + 3 * threadIdx.x, values[threadIdx.x], !FIXED || threadIdx.x == 63);
  __syncthreads();
  for (int k = threadIdx.x; k < 64 * 3; k += 64) text[k] = line[k];
}
