// Rotates a ring in place, a block's width at a step.
/* launch
int blocks = 3, steps = 2;
int ring[blocks * 64] = random();
unsigned arrived[1] = 0;
ring_steps<<<blocks, 64, 0, cooperative>>>(ring, arrived, steps);
expect ring[i] = ring[(i + 64 * steps) % (blocks * 64)];
*/

__device__ void meet_grid(unsigned *arrived, unsigned goal) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1u);
    while (*(volatile unsigned *)arrived < goal) {}
    __threadfence();
  }
  __syncthreads();
}

__global__ void ring_steps(int *ring, unsigned *arrived, int steps) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  for (int s = 0; s < steps; s++) {
    int taken = ring[(id + blockDim.x) % (gridDim.x * blockDim.x)];
    meet_grid(arrived, (2 * s + 1) * gridDim.x);
    ring[id] = taken;
    meet_grid(arrived, (2 * s + 2) * gridDim.x);
  }
}
