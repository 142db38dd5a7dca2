package org.xccl.contract;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Every rank's input to one trial, as an endless run of elements. It repeats, so megabytes cost no
 * more to make and check than a copy. The period is prime, so data that is misplaced by a chunk or
 * a share still differs from what is expected.
 */
final class Inputs {
  static final int PERIOD = 509;

  private final TrialSpec spec;
  private final byte[][] periods;

  Inputs(TrialSpec spec, int ranks) {
    this.spec = spec;
    periods = new byte[ranks][PERIOD * spec.type().bytes()];
    SplittableRandom random = new SplittableRandom(spec.seed());
    int width = Lanes.width(spec.type());
    for (int rank = 0; rank < ranks; rank++) {
      ByteBuffer period = Lanes.wrap(periods[rank]);
      for (int lane = 0; period.hasRemaining(); lane++) {
        Lanes.put(period, width, spec.values().draw(random, spec, (rank + lane) % ranks, ranks));
      }
    }
  }

  /** A rank's {@code count} elements from element {@code first}. */
  byte[] of(int rank, long first, long count) {
    byte[] period = periods[rank];
    byte[] bytes = new byte[Math.toIntExact(count * spec.type().bytes())];
    int from = (int) (first % PERIOD) * spec.type().bytes();
    for (int done = 0; done < bytes.length; from = 0) {
      int length = Math.min(period.length - from, bytes.length - done);
      System.arraycopy(period, from, bytes, done, length);
      done += length;
    }
    return bytes;
  }

  /** One lane's bits on each rank. */
  long[] across(long lane) {
    int width = Lanes.width(spec.type());
    int index = (int) (lane % (periods[0].length / width));
    long[] bits = new long[periods.length];
    Arrays.setAll(bits, rank -> Lanes.get(Lanes.wrap(periods[rank]), width, index));
    return bits;
  }
}
