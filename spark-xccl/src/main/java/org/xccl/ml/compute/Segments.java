package org.xccl.ml.compute;

/**
 * Divides element-wise work on long vectors among a team's threads. The segments depend only on the
 * vectors' length and their sums are added in order, so the thread count changes no bits.
 */
public record Segments(ThreadTeam threads, int length) {
  /** A segment of each of a few vectors fits in a core's own cache. */
  private static final int SEGMENT = 1 << 13;

  /** Returns the part of a sum from {@code from} up to, but not including, {@code to}. */
  public interface Sum {
    double over(int from, int to);
  }

  public void forEach(ThreadTeam.RangeAction action) {
    threads.forEachRange(length, SEGMENT, action);
  }

  public double sum(Sum part) {
    double[] parts = new double[length / SEGMENT + 1];
    forEach((from, to) -> parts[from / SEGMENT] = part.over(from, to));
    double sum = 0;
    for (double each : parts) {
      sum += each;
    }
    return sum;
  }

  public void copy(double[] source, int sourceOffset, double[] target, int targetOffset) {
    forEach((from, to) ->
        System.arraycopy(source, sourceOffset + from, target, targetOffset + from, to - from));
  }
}
