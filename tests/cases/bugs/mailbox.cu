// Block 0 leaves a message beside a header, and block 1 waits for it.
/* launch
int box[8] = i == 0 ? 100 : 0;
int flag[1] = 0;
int out[7];
mailbox<<<2, 1>>>(out, box, flag);
expect out[i] = 100 + (i + 1) * (i + 1);
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void mailbox(int *out, int *box, volatile int *flag) {
  if (blockIdx.x == 0) {
    for (int k = 1; k < 8; k++) box[k] = k * k;
    __threadfence();
    *flag = 1;
    return;
  }
  int header = box[0];
  while (*flag == 0) {}
#if FIXED
  __threadfence();
#endif
  for (int k = 1; k < 8; k++) out[k - 1] = header + box[k];
}
