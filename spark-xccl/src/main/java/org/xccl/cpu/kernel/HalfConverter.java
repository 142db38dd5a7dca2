package org.xccl.cpu.kernel;

import org.xccl.memory.Memory;

/**
 * Converts between a tile of floats and 16-bit floats, rounding to nearest even. The halves come as
 * pairs in an {@code int}, and one of each pair is converted at a time.
 *
 * <p>Java 17 vectorises neither branches nor {@code floatToRawIntBits}. So each choice is a mask,
 * each loop is kept short, and bits become floats by being copied from one array to another.
 */
public final class HalfConverter {
  public static final int LOW = 16;
  public static final int HIGH = 0;

  private static final int MAGNITUDE = 0x7fffffff;
  private static final int INFINITY = 0x7f800000;
  private static final int WORDS = Kernel.TILE_BYTES / Integer.BYTES;

  private final boolean bfloat;
  private final int[] bits = new int[WORDS];
  private final int[] halves = new int[WORDS];
  private final Memory bitsMemory = Memory.ofArray(bits, Integer.BYTES);

  public HalfConverter(boolean bfloat) {
    this.bfloat = bfloat;
  }

  /**
   * Fills {@code floats}, whose memory is {@code into}.
   *
   * @param side {@link #LOW} or {@link #HIGH}
   */
  public void widen(int[] pairs, int side, float[] floats, Memory into, int count) {
    for (int i = 0; i < count; i++) {
      bits[i] = (pairs[i] << side) & 0xffff0000;
    }
    if (!bfloat) {
      widenExponents(count);
    }
    Memory.copy(bitsMemory, 0, into, 0, (long) count * Float.BYTES);
    if (!bfloat) {
      // Scaling moves the exponent's bias, and normalises a subnormal on the way.
      for (int i = 0; i < count; i++) {
        floats[i] *= 0x1p112f;
      }
    }
  }

  /** The three new bits are ones for infinity and NaN, and otherwise zeros. */
  private void widenExponents(int count) {
    for (int i = 0; i < count; i++) {
      bits[i] =
          ((bits[i] >> 3) & 0x8fffffff)
              | (((0x7bffffff - (bits[i] & MAGNITUDE)) >> 31) & 0x70000000);
    }
  }

  /**
   * Replaces one side of the pairs with {@code floats}, and overwrites {@code floats} as it does
   * so.
   */
  public void narrow(float[] floats, Memory from, int[] pairs, int side, int count) {
    Memory.copy(from, 0, bitsMemory, 0, (long) count * Float.BYTES);
    if (bfloat) {
      roundToBfloat(count);
    } else {
      roundToNormal(count);
    }
    finishSignsAndNaNs(count, bfloat ? 0x7fc00000 : 0x7e000000);
    if (!bfloat) {
      fixSubnormals(floats, from, count);
    }
    int mask = 0xffff0000 >>> side;
    for (int i = 0; i < count; i++) {
      pairs[i] ^= (pairs[i] ^ (halves[i] >>> side)) & mask;
    }
  }

  // Each of these leaves its half in the top 16 bits of a word of `halves`.

  private void roundToBfloat(int count) {
    for (int i = 0; i < count; i++) {
      halves[i] = (bits[i] & MAGNITUDE) + 0x7fff + ((bits[i] >>> 16) & 1);
    }
  }

  /**
   * From 65,520 up the result is infinity. Below 2^-14 it is zero, which {@link #fixSubnormals}
   * corrects.
   */
  private void roundToNormal(int count) {
    for (int i = 0; i < count; i++) {
      halves[i] = Math.max(Math.min(bits[i] & MAGNITUDE, 0x47800000), 0x38000000) - 0x38000000;
    }
    for (int i = 0; i < count; i++) {
      halves[i] =
          ((halves[i] + 0xfff + ((halves[i] >>> 13) & 1)) << 3) & ((0x7fffff - halves[i]) >> 31);
    }
  }

  private void finishSignsAndNaNs(int count, int nan) {
    for (int i = 0; i < count; i++) {
      halves[i] |= bits[i] & ~MAGNITUDE;
    }
    for (int i = 0; i < count; i++) {
      halves[i] ^= (halves[i] ^ nan) & ((INFINITY - (bits[i] & MAGNITUDE)) >> 31);
    }
  }

  /**
   * Adding 0.5 makes a float's last bit worth exactly one subnormal half, so the addition rounds
   * the value and leaves the half in the low bits.
   */
  private void fixSubnormals(float[] floats, Memory from, int count) {
    for (int i = 0; i < count; i++) {
      floats[i] = Math.abs(floats[i]) + 0.5f;
    }
    Memory.copy(from, 0, bitsMemory, 0, (long) count * Float.BYTES);
    for (int i = 0; i < count; i++) {
      halves[i] |= (bits[i] << 16) & (((halves[i] & 0x7c000000) - 1) >> 31);
    }
  }
}
