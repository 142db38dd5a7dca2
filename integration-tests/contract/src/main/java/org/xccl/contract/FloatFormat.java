package org.xccl.contract;

import org.jspecify.annotations.Nullable;
import org.xccl.ElementType;

/** The binary floating-point formats, from their definition and not from the library's code. */
enum FloatFormat {
  HALF(5, 10),
  BRAIN(8, 7),
  SINGLE(8, 23),
  DOUBLE(11, 52);

  private final int exponentBits;
  private final int fractionBits;

  FloatFormat(int exponentBits, int fractionBits) {
    this.exponentBits = exponentBits;
    this.fractionBits = fractionBits;
  }

  /** The format of a type, or of its two parts; null for integers and {@code BOOL}. */
  static @Nullable FloatFormat of(ElementType type) {
    return switch (type) {
      case FLOAT16 -> HALF;
      case BFLOAT16 -> BRAIN;
      case FLOAT32, COMPLEX64 -> SINGLE;
      case FLOAT64, COMPLEX128 -> DOUBLE;
      case BOOL, UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64 -> null;
    };
  }

  int bytes() {
    return (1 + exponentBits + fractionBits) / Byte.SIZE;
  }

  /** The gap between 1 and the next number. */
  double epsilon() {
    return Math.scalb(1.0, -fractionBits);
  }

  /** The gap between 0 and the next number. */
  double smallest() {
    return decode(1);
  }

  double decode(long bits) {
    int exponent = (int) (bits >>> fractionBits) & topExponent();
    long fraction = bits & fractionMask();
    double magnitude;
    if (exponent == topExponent()) {
      magnitude = fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
    } else {
      long significand = exponent == 0 ? fraction : fraction + (1L << fractionBits);
      magnitude = Math.scalb((double) significand, Math.max(exponent, 1) - bias() - fractionBits);
    }
    return (bits & signBit()) == 0 ? magnitude : -magnitude;
  }

  /** Rounds towards zero. The value must be infinite, or within the format's range. */
  long encode(double value) {
    long sign = value < 0 ? signBit() : 0;
    if (Double.isInfinite(value)) {
      return sign | infinity();
    }
    int exponent = Math.max(Math.getExponent(value), 1 - bias());
    long significand = (long) Math.scalb(Math.abs(value), fractionBits - exponent);
    // A normal number's leading one carries into the exponent.
    return sign | (((long) (exponent + bias() - 1) << fractionBits) + significand);
  }

  /** A quiet NaN whose sign and payload come from {@code noise}. */
  long nan(long noise) {
    return infinity() | (1L << (fractionBits - 1)) | (noise & (signBit() | fractionMask()));
  }

  private long infinity() {
    return (long) topExponent() << fractionBits;
  }

  private int topExponent() {
    return (1 << exponentBits) - 1;
  }

  private int bias() {
    return topExponent() / 2;
  }

  private long signBit() {
    return 1L << (exponentBits + fractionBits);
  }

  private long fractionMask() {
    return (1L << fractionBits) - 1;
  }
}
