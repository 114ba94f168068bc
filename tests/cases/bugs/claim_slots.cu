// Gives each odd element a slot, with one atomic a warp.
/* launch
int in[32] = i;
int slot[32] = -1;
int used[1] = 5;
claim_slots<<<1, 32>>>(slot, used, in);
expect slot[i] = i % 2 ? 5 + i / 2 : -1;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void claim_slots(int *slot, int *used, const int *in) {
  int lane = threadIdx.x;
  bool keep = in[lane] % 2;
  unsigned keepers = __ballot_sync(0xffffffff, keep);
  if (keep) {
    int leader = __ffs(keepers) - 1, base = 0;
    if (lane == leader) base = atomicAdd(used, __popc(keepers));
    base = __shfl_sync(keepers, base, FIXED ? leader : 0);
    slot[lane] = base + __popc(keepers & ((1u << lane) - 1));
  }
  __syncwarp();
}
