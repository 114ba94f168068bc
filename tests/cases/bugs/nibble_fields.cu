// Keeps a level in the low bits of a shared word whose other bits are never set.
/* launch
int in[64] = random(0, 16);
int table[16] = random();
int out[64];
nibble_fields<<<1, 64>>>(out, in, table);
expect out[i] = table[in[63 - i]];
*/

struct Cell {
  unsigned level : 4;
  unsigned owner : 28;
};

__global__ void nibble_fields(int *out, const int *in, const int *table) {
  __shared__ Cell cells[64];
  cells[threadIdx.x].level = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = table[cells[63 - threadIdx.x].level];
}
