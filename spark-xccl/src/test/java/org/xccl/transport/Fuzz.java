package org.xccl.transport;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Seeded damage to messages. */
public final class Fuzz {
  /** Set the property {@code xccl.seed} to try other cases. */
  public static final long SEED = Long.getLong("xccl.seed", 1);

  private static final int[] EDGES = {0, 1, -1, 255, 1 << 24, Integer.MAX_VALUE, Integer.MIN_VALUE};

  private Fuzz() {}

  static byte[] noise(SplittableRandom random, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  /** A copy that differs within the original's length: changed, cut short or replaced. */
  public static byte[] damage(SplittableRandom random, byte[] original) {
    byte[] bytes = original.clone();
    while (Arrays.equals(bytes, original)) {
      switch (random.nextInt(8)) {
        case 0 -> bytes = Arrays.copyOf(bytes, random.nextInt(bytes.length));
        case 1 -> bytes = noise(random, bytes.length);
        case 2, 3 ->
            ByteBuffer.wrap(bytes)
                .putInt(random.nextInt(bytes.length - 3), EDGES[random.nextInt(EDGES.length)]);
        default -> bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
      }
    }
    return bytes;
  }
}
