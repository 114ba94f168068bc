// Passes a running sum from lane to lane.
/* launch
int in[8] = random();
int out[8];
lane_relay<<<1, 8>>>(out, in);
expect out[i] { int s = 0; for (int q = 0; q <= i; q++) s += in[q]; return s; }
*/

__global__ void lane_relay(int *out, const int *in) {
  __shared__ volatile int turn;
  __shared__ int sum;
  int lane = threadIdx.x;
  if (lane == 0) turn = 0, sum = 0;
  __syncthreads();
  while (turn != lane) {}
  __threadfence_block();
  out[lane] = sum += in[lane];
  __threadfence_block();
  turn = lane + 1;
}
