// Every thread takes a lock in shared memory, and a few of each warp take one in global memory.
/* launch
int lock[1] = 0, total[1] = 0, counts[6];
spin_locks<<<6, 96>>>(lock, total, counts);
expect total[0] = 6 * 12;
expect counts[b] = 96;
*/
__device__ void add_under_lock(int *lock, volatile int *value) {
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  *value = *value + 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void spin_locks(int *lock, int *total, int *counts) {
  __shared__ int own_lock, count;
  if (threadIdx.x == 0) own_lock = count = 0;
  __syncthreads();
  add_under_lock(&own_lock, &count);
  if (threadIdx.x % 8 == 0) add_under_lock(lock, total);
  __syncthreads();
  counts[blockIdx.x] = count;
}
