// Adds the amounts that are under a cap, under a lock.
/* launch
int amounts[4] = {3, 50, 4, 5};
int total[1] = 0;
int lock[1] = 0;
capped_total<<<4, 1>>>(total, lock, amounts, 10);
expect total[0] = 12;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void capped_total(int *total, int *lock, const int *amounts, int cap) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  if (amounts[blockIdx.x] > cap) {
    if (FIXED) atomicExch(lock, 0);
    return;
  }
  *total += amounts[blockIdx.x];
  __threadfence();
  atomicExch(lock, 0);
}
