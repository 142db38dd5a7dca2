package org.xccl.cpu;

/** Converts the two 16-bit float formats, rounding to nearest even. Java 17 has no such methods. */
final class Halves {
  private static final int FLOAT_INFINITY = 0x7f800000;

  private Halves() {}

  static float fromFloat16(short half) {
    int magnitude = (half & 0x7fff) << 13;
    // Scaling moves the exponent's bias, and normalises a subnormal on the way.
    float value =
        magnitude >= 0x7c00 << 13
            ? Float.intBitsToFloat(magnitude | FLOAT_INFINITY)
            : Float.intBitsToFloat(magnitude) * 0x1p112f;
    return Float.intBitsToFloat(Float.floatToRawIntBits(value) | (half & 0x8000) << 16);
  }

  static short toFloat16(float value) {
    int bits = Float.floatToRawIntBits(value);
    int sign = (bits >>> 16) & 0x8000;
    int magnitude = bits & 0x7fffffff;
    if (magnitude >= Float.floatToRawIntBits(65520f)) {
      return (short) (magnitude > FLOAT_INFINITY ? 0x7e00 : sign | 0x7c00);
    }
    if (magnitude < Float.floatToRawIntBits(0x1p-14f)) {
      // Beside 0.5, a float's last place is a subnormal half's, so the addition does the rounding.
      return (short)
          (sign
              | (Float.floatToRawIntBits(Math.abs(value) + 0.5f) - Float.floatToRawIntBits(0.5f)));
    }
    return (short) (sign | ((roundedForDropping(magnitude, 13) >> 13) - (112 << 10)));
  }

  static float fromBfloat16(short half) {
    return Float.intBitsToFloat(half << 16);
  }

  static short toBfloat16(float value) {
    return (short)
        (Float.isNaN(value)
            ? 0x7fc0
            : roundedForDropping(Float.floatToRawIntBits(value), 16) >>> 16);
  }

  private static int roundedForDropping(int bits, int dropped) {
    return bits + (1 << (dropped - 1)) - 1 + ((bits >>> dropped) & 1);
  }
}
