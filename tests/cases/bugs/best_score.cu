// Keeps the best score and its owner together under a lock.
/* launch
int blocks = 6;
int scores[blocks] = {5, 9, 2, 14, 11, 3};
int best[2] = -1;
int lock[1] = 0;
best_score<<<blocks, 32>>>(best, lock, scores);
expect best[i] = i == 0 ? 14 : 3;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void best_score(int *best, int *lock, const int *scores) {
  if (threadIdx.x != 0) return;
  int score = scores[blockIdx.x];
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  if (score > best[0]) {
    best[0] = score;
    best[1] = blockIdx.x;
  }
#if FIXED
  __threadfence();
#endif
  atomicExch(lock, 0);
}
