// Sums the columns of a matrix; the block that finishes last joins the partial sums.
/* launch
int blocks = 4;
int in[blocks][2][64] = random();
int partial[blocks][64];
unsigned tickets[1] = 0;
int out[64];
column_totals<<<blocks, 64>>>(out, partial, tickets, in);
expect out[c] { int s = 0; for (int b = 0; b < blocks; b++) s += in[b][0][c] + in[b][1][c]; return s; }
*/

__global__ void column_totals(int *out, int *partial, unsigned *tickets, const int *in) {
  __shared__ bool last;
  int t = threadIdx.x;
  partial[blockIdx.x * 64 + t] = in[blockIdx.x * 128 + t] + in[blockIdx.x * 128 + 64 + t];
  __threadfence();
  __syncthreads();
  if (t == 0) {
    last = atomicAdd(tickets, 1u) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!last) return;
  int sum = 0;
  for (int b = 0; b < gridDim.x; b++) sum += partial[b * 64 + t];
  out[t] = sum;
  if (t == 0) *tickets = 0;
}
