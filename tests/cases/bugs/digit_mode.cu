// Finds the last place of each row's commonest digit.
/* launch
int rows = 32, cols = 12;
int digits[rows][cols] = random(0, 10);
int place[rows];
digit_mode<<<1, rows>>>(place, digits, cols);
expect place[r] { int best = 0, at = 0; for (int c = 0; c < cols; c++) { int seen = 0; for (int q = 0; q <= c; q++) seen += digits[r][q] == digits[r][c]; if (seen >= best) { best = seen; at = c; } } return at; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void digit_mode(int *place, const int *digits, int cols) {
  int count[9 + FIXED] = {};
  int last[10] = {};
  int best = 0, winner = 0;
  for (int c = 0; c < cols; c++) {
    int d = digits[threadIdx.x * cols + c];
    int seen = ++count[d];
    last[d] = c;
    if (seen >= best) best = seen, winner = d;
  }
  place[threadIdx.x] = last[winner];
}
