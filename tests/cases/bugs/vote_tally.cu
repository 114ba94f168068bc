// Counts the votes for each choice.
/* launch
int n = 256;
int votes[n] = random(0, 8);
int tally[8] = 0;
vote_tally<<<4, n / 4>>>(tally, votes);
expect tally[c] { int s = 0; for (int q = 0; q < n; q++) s += votes[q] == c; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void vote_tally(int *tally, const int *votes) {
  int choice = votes[blockIdx.x * blockDim.x + threadIdx.x];
#if FIXED
  atomicAdd(&tally[choice], 1);
#else
  atomicAdd_block(&tally[choice], 1);
#endif
}
