// Copies the top left corner of an image.
/* launch
int pitch = 512, height = 4, width = 16;
float crop[height][width];
float image[height][pitch] = random();
crop_image<<<1, dim3(width, height)>>>(crop, image, width, pitch);
expect crop[i][j] = image[i][j];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void crop_image(float *crop, const float *image, int width, int pitch) {
  int x = threadIdx.x, y = threadIdx.y;
  crop[y * (FIXED ? width : pitch) + x] = image[y * pitch + x];
}
