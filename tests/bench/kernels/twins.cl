// The benchmark's kernels in OpenCL C, for Oclgrind. It has no shuffles and no half arithmetic.

kernel void matmul(global float *c, global const float *a, global const float *b, int n) {
  local float as[32][32], bs[32][32];
  int tx = get_local_id(0), ty = get_local_id(1), row = get_global_id(1), col = get_global_id(0);
  float sum = 0;
  for (int t = 0; t < n; t += 32) {
    as[ty][tx] = a[row * n + t + tx];
    bs[ty][tx] = b[(t + ty) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 32; k++) sum += as[ty][k] * bs[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}

kernel void mandelbrot(global int *steps, int n) {
  int col = get_global_id(0), row = get_global_id(1), step = 0;
  float cx = 3.0f * col / n - 2, cy = 3.0f * row / n - 1.5f, x = 0, y = 0;
  for (; step < 256 && x * x + y * y < 4; step++) {
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  steps[row * n + col] = step;
}

kernel void sparse_rows(global float *y, global const float *x, global const int *columns, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int t = 0; t < 16; t++) sum += x[columns[t * n + i]];
  y[i] = sum;
}

kernel void histogram(global int *counts, global const int *x) {
  local int own[256];
  own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int t = 0; t < 16; t++) atomic_add(&own[x[(get_group_id(0) * 16 + t) * 256 + get_local_id(0)]], 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counts[get_local_id(0)], own[get_local_id(0)]);
}
