// Shifts each row left by one, in place.
/* launch
int rows[2][97] = random();
drop_first<<<2, 96>>>(rows, 97);
expect rows[i][j] = rows[i][j < 96 ? j + 1 : j];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void drop_first(int *rows, int width) {
  int *row = rows + blockIdx.x * width;
  int next = row[threadIdx.x + 1];
#if FIXED
  __syncthreads();
#endif
  row[threadIdx.x] = next;
}
