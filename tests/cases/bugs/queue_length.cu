// Counts the odd elements of each row.
/* launch
int in[2][96] = random();
int length[2];
queue_length<<<2, 96>>>(length, in);
expect length[r] { int s = 0; for (int q = 0; q < 96; q++) s += (int)in[r][q] % 2; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void queue_length(int *length, const int *in) {
  __shared__ int tail;
  if (threadIdx.x == 0) tail = 0;
  __syncthreads();
  if (in[blockIdx.x * blockDim.x + threadIdx.x] % 2) atomicAdd(&tail, 1);
#if FIXED
  __syncthreads();
#endif
  if (threadIdx.x == blockDim.x - 1) length[blockIdx.x] = tail;
}
