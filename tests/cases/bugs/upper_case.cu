// Turns ASCII text to upper case, four letters a thread.
/* launch
int n = 203;
unsigned char text[n] = random(32, 127);
unsigned char out[n];
upper_case<<<1, 64>>>(out, text, n);
expect out[i] = text[i] >= 97 && text[i] <= 122 ? text[i] - 32 : text[i];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void upper_case(unsigned char *out, const unsigned char *text, int n) {
  int first = 4 * threadIdx.x;
  if (first >= n) return;
  unsigned word = 0;
#if FIXED
  for (int b = 0; b < 4 && first + b < n; b++) word |= (unsigned)text[first + b] << 8 * b;
#else
  word = *reinterpret_cast<const unsigned *>(text + first);
#endif
  for (int b = 0; b < 4 && first + b < n; b++) {
    unsigned char c = word >> 8 * b;
    out[first + b] = c >= 'a' && c <= 'z' ? c - 32 : c;
  }
}
