// Spreads the smallest label along a row until nothing changes.
/* launch
int labels[64] = i % 16 == 5 ? 1 : 100 + i;
settle_labels<<<1, 64>>>(labels);
expect labels[i] = 1;
*/

__global__ void settle_labels(int *labels) {
  __shared__ int row[64];
  __shared__ bool changed;
  int t = threadIdx.x;
  row[t] = labels[t];
  do {
    __syncthreads();
    changed = false;
    int least = min(row[max(t - 1, 0)], row[min(t + 1, 63)]);
    __syncthreads();
    if (least < row[t]) {
      row[t] = least;
      changed = true;
    }
    __syncthreads();
  } while (changed);
  labels[t] = row[t];
}
