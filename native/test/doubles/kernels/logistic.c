/* Test doubles of the kernels in the device example's logistic.ptx. */
#include <cuda.h>
#include <math.h>

#define EMULATE(name)                                         \
  __attribute__((visibility("default"))) void emulate_##name( \
      void **params, void *(*host_view)(CUdeviceptr, size_t))
#define PARAM(Type, index) (*(Type *)params[index])
#define FLOATS(index, count) \
  ((float *)host_view(PARAM(CUdeviceptr, index), (count) * sizeof(float)))

EMULATE(residuals) {
  size_t count = PARAM(unsigned, 3), features = PARAM(unsigned, 4);
  float *rows = FLOATS(0, count * (features + 1)), *weights = FLOATS(1, features);
  float *out = FLOATS(2, count);
  for (size_t row = 0; rows && weights && out && row < count; row++) {
    float *values = rows + row * (features + 1), margin = 0;
    for (size_t i = 0; i < features; i++) margin += values[i] * weights[i];
    out[row] = 1 / (1 + expf(-margin)) - values[features];
  }
}

EMULATE(gradient) {
  size_t count = PARAM(unsigned, 3), features = PARAM(unsigned, 4);
  float *rows = FLOATS(0, count * (features + 1)), *residuals = FLOATS(1, count);
  float *out = FLOATS(2, features);
  for (size_t i = 0; rows && residuals && out && i < features; i++) {
    out[i] = 0;
    for (size_t row = 0; row < count; row++)
      out[i] += rows[row * (features + 1) + i] * residuals[row];
  }
}

EMULATE(descend) {
  size_t features = PARAM(unsigned, 2);
  float *weights = FLOATS(0, features), *gradient = FLOATS(1, features);
  for (size_t i = 0; weights && gradient && i < features; i++)
    weights[i] = PARAM(float, 3) * weights[i] - PARAM(float, 4) * gradient[i];
}
