/* Test double of libnccl: the arithmetic of each type. */
#include <math.h>

#include "library.h"

typedef union {
  float value;
  uint32_t bits;
} Float;

/* Drops low bits, rounding to the nearest and ties to even. */
static uint32_t round_off(uint32_t bits, int dropped) {
  return (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

static float from_bfloat(uint16_t bits) { return (Float){.bits = (uint32_t)bits << 16}.value; }

static uint16_t to_bfloat(float value) {
  return isnan(value) ? 0x7fc0 : round_off((Float){value}.bits, 16);
}

/* The exponent biases of a float and a half differ by 112. */
static float from_half(uint16_t bits) {
  uint32_t rest = bits & 0x7fff;
  float size = rest < 0x400     ? rest * 0x1p-24f
               : rest < 0x7c00  ? (Float){.bits = (rest << 13) + (112 << 23)}.value
               : rest == 0x7c00 ? INFINITY
                                : NAN;
  return bits & 0x8000 ? -size : size;
}

/* Next to 0.5, floats are as far apart as subnormal halves, so that addition rounds those. */
static uint16_t to_half(float value) {
  float size = fabsf(value);
  uint32_t rest = size < 0x1p-14f ? (Float){size + 0.5f}.bits - (Float){0.5f}.bits
                  : size < 65536  ? round_off((Float){size}.bits - (112 << 23), 13)
                  : isnan(size)   ? 0x7e00
                                  : 0x7c00;
  return (signbit(value) ? 0x8000 : 0) | rest;
}

#define AS_IS(value) (value)

/*
 * Elements are kept as Stored, compared as Value, and added or multiplied as Arithmetic, which for
 * integers wraps. As in NCCL, a floating-point average scales each input first, so it cannot
 * overflow and may be inexact, and an integer one divides the wrapped sum.
 */
#define FOLD(name, Stored, Value, Arithmetic, load, store)                            \
  static void name(void *out, const void *rows, size_t bytes, size_t ranks, int op) { \
    const Stored *in = rows;                                                          \
    size_t count = bytes / sizeof(Stored);                                            \
    bool integer = (Value)0.5 == 0;                                                   \
    Value scale = op == ncclAvg && !integer ? 1.0 / ranks : 1;                        \
    for (size_t i = 0; i < count; i++) {                                              \
      Value a = load(in[i]) * scale;                                                  \
      for (size_t rank = 1; rank < ranks; rank++) {                                   \
        Value b = load(in[rank * count + i]) * scale;                                 \
        if (op == ncclSum || op == ncclAvg)                                           \
          a = (Arithmetic)a + (Arithmetic)b;                                          \
        else if (op == ncclProd)                                                      \
          a = (Arithmetic)a * (Arithmetic)b;                                          \
        else if (a != a || (op == ncclMax ? b > a : b < a))                           \
          a = b;                                                                      \
      }                                                                               \
      if (op == ncclAvg && integer) a /= (Value)ranks;                                \
      ((Stored *)out)[i] = store(a);                                                  \
    }                                                                                 \
  }

#define TYPES(X)                                             \
  X(ncclInt8, int8_t, int8_t, uint32_t, AS_IS, AS_IS)        \
  X(ncclUint8, uint8_t, uint8_t, uint32_t, AS_IS, AS_IS)     \
  X(ncclInt32, int32_t, int32_t, uint32_t, AS_IS, AS_IS)     \
  X(ncclUint32, uint32_t, uint32_t, uint32_t, AS_IS, AS_IS)  \
  X(ncclInt64, int64_t, int64_t, uint64_t, AS_IS, AS_IS)     \
  X(ncclUint64, uint64_t, uint64_t, uint64_t, AS_IS, AS_IS)  \
  X(ncclFloat16, uint16_t, float, float, from_half, to_half) \
  X(ncclFloat32, float, float, float, AS_IS, AS_IS)          \
  X(ncclFloat64, double, double, double, AS_IS, AS_IS)       \
  X(ncclBfloat16, uint16_t, float, float, from_bfloat, to_bfloat)

#define DEFINE_FOLD(type, ...) FOLD(fold_##type, __VA_ARGS__)
TYPES(DEFINE_FOLD)

const Type *type_of(ncclDataType_t type) {
#define DESCRIBE(type, Stored, ...) [type] = {sizeof(Stored), fold_##type},
  static const Type types[] = {TYPES(DESCRIBE)};
  return type < sizeof types / sizeof *types ? &types[type] : NULL;
}
