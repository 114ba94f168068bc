// Measures how far each track travels.
/* launch
int n = 40;
Track tracks[n] = random();
float length[n];
track_lengths<<<1, 64>>>(length, tracks, n, 5);
expect length[i] { double s = 0; for (int q = 0; q < 4; q++) s += fabs(tracks[i].x[q + 1] - tracks[i].x[q]); return s * tracks[i].scale; }
*/
#ifndef FIXED
#define FIXED 0
#endif

struct Track {
  float scale;
  float x[5];
};

__global__ void track_lengths(float *length, const Track *tracks, int n, int points) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  const Track &track = tracks[id];
  int steps = FIXED ? points - 1 : points;
  float sum = 0;
  for (int s = 0; s < steps; s++) sum += fabsf(track.x[s + 1] - track.x[s]);
  length[id] = sum * track.scale;
}
