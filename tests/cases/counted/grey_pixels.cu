// Turns pixels of three bytes into grey.
/* launch
int n = 10000;
unsigned char rgb[n][3] = random(0, 255);
unsigned char grey[n];
convert<<<ceil_div(n, 256), 256>>>(grey, rgb, n);
expect grey[i] = (rgb[i][0] + 2 * rgb[i][1] + rgb[i][2]) / 4;
*/
__global__ void convert(unsigned char *grey, const unsigned char *rgb, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) grey[i] = (rgb[3 * i] + 2 * rgb[3 * i + 1] + rgb[3 * i + 2]) / 4;
}
