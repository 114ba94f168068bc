// malloc and free, a jump table, a goto into a loop, and a wait on the clock.
/* launch
int y[70];
heap_and_switch<<<2, 35>>>(y);
expect y[i] { int v[] = {3, i, i * i, 11, i / 2, 17, i ^ 5, -i, 23}; int n = i % 7 + 1; return v[i % 9] + n * (n - 1) / 2 + (i % 2 ? 304 : 404); }
*/
__global__ void heap_and_switch(int *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, count = i % 7 + 1, round = 0;
  int *values = new int[count];
  for (int at = 0; at < count; at++) values[at] = at;
  volatile int sum = 0;
  switch (i % 9) {
  case 0: sum = 3; break;
  case 1: sum = i; break;
  case 2: sum = i * i; break;
  case 3: sum = 5;
  case 5: sum = sum ? 11 : 17; break;
  case 4: sum = i / 2; break;
  case 6: sum = i ^ 5; break;
  case 7: sum = -i; break;
  default: sum = 23;
  }
  for (long long start = clock64(); clock64() - start < 2000;) {}
  if (i % 2) goto inside;
  do {
    sum = sum + 100;
  inside:
    sum = sum + 1;
  } while (++round < 4);
  for (int at = 0; at < count; at++) sum = sum + values[at];
  delete[] values;
  y[i] = sum;
}
