// Builds records, passes them through shared and global memory as words, and reads them back.
/* launch
int in[32] = random();
int4 scratch[32];
int out[32];
pack_records<<<1, 32>>>(scratch, in);
read_records<<<1, 32>>>(out, scratch);
expect out[i] = in[31 - i] % 2 ? 3 * in[31 - i] : in[31 - i];
*/

struct alignas(16) Record {
  char odd;
  int value;
  int extra; // Set only in odd records.
  short spare;
};

__global__ void pack_records(int4 *scratch, const int *in) {
  __shared__ Record records[32];
  int t = threadIdx.x;
  records[t].odd = in[t] % 2;
  records[t].value = in[t];
  if (in[t] % 2) records[t].extra = 2 * in[t];
  __syncthreads();
  scratch[t] = reinterpret_cast<const int4 *>(records)[31 - t];
}

__global__ void read_records(int *out, const int4 *scratch) {
  Record record = reinterpret_cast<const Record *>(scratch)[threadIdx.x];
  out[threadIdx.x] = record.odd ? record.value + record.extra : record.value;
}
