// cuRAND's device API. Philox's first words for a zero key and counter are Random123's known answer; XORWOW must
// reach the same place by skipping as by stepping; and the distributions must have their means and variances.
/* launch
unsigned philox[4];
int agrees[64];
float moments[4] = 0;
curand_device<<<1, 64>>>(philox, agrees, moments);
expect philox[i] { unsigned known[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}; return known[i]; }
expect agrees[i] = 1;
expect within(0, 0.04) moments[i] = i == 0 ? 0.5 : i == 1 ? 1.0 / 3 : i == 2 ? 0 : 1;
*/
#include <curand_kernel.h>

__global__ void curand_device(unsigned *philox, int *agrees, float *moments) {
  int i = threadIdx.x;
  curandStatePhilox4_32_10_t counted;
  curand_init(0, i, 0, &counted);
  for (int j = 0; j < 4 && i == 0; j++) philox[j] = curand(&counted);

  curandState stepped, skipped;
  curand_init(1234, i, 0, &stepped);
  curand_init(1234, i, 100 + i, &skipped);
  for (int j = 0; j < 100 + i; j++) curand(&stepped);
  agrees[i] = curand(&stepped) == curand(&skipped);

  float sums[4] = {};
  for (int j = 0; j < 256; j++) {
    float uniform = curand_uniform(&stepped), normal = curand_normal(&counted);
    sums[0] += uniform, sums[1] += uniform * uniform, sums[2] += normal, sums[3] += normal * normal;
  }
  for (int j = 0; j < 4; j++) atomicAdd(&moments[j], sums[j] / (256 * 64));
}
