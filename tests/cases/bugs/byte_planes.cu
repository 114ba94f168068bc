// Interleaves planes of bytes, and gives each block's sums as alternate shorts.
/* launch
unsigned char planes[2][4][32] = random(0, 256);
unsigned short sums[32][2];
byte_planes<<<2, 128>>>(sums, planes);
expect sums[p][b] = planes[b][0][p] + planes[b][1][p] + planes[b][2][p] + planes[b][3][p];
*/

__global__ void byte_planes(unsigned short *sums, const unsigned char *planes) {
  __shared__ unsigned pixels[32];
  int lane = threadIdx.x % 32, plane = threadIdx.x / 32;
  reinterpret_cast<unsigned char *>(pixels)[4 * lane + plane] = planes[blockIdx.x * 128 + threadIdx.x];
  __syncthreads();
  if (plane == 0) sums[2 * lane + blockIdx.x] = __dp4a(pixels[lane], 0x01010101u, 0u);
}
