package org.xccl.ml.compute;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Cuts a rank's blocks into chunks of consecutive blocks, each of which gets partial sums of its
 * own. The cuts decide a result's bits, so they depend only on the data and the pass, and never on
 * the number of threads or the size of the heap.
 *
 * @param blocks how many blocks each chunk has
 * @param largest the total {@link Block#size} of the largest chunk
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record ChunkPlan(int[] blocks, long largest) {
  /** With this many chunks, threads finish at nearly the same time. */
  private static final int ENOUGH_CHUNKS = 64;

  /** A chunk is at least this many times the work of merging its sums. */
  private static final int WORK_PER_SUM = 2;

  /** Less work is not worth handing to another thread. */
  private static final int MIN_WORK = 1 << 13;

  /**
   * A thread holds a whole chunk on the heap, even one that was spilled to disk. So a chunk has
   * about this many numbers at most, unless its sums are longer still.
   */
  private static final int MAX_SIZE = 1 << 21;

  /**
   * @param length how many sums the pass has
   * @param cost the work for each stored number, where 1 is about that of merging one sum
   */
  static ChunkPlan of(long[] sizes, int length, double cost) {
    double total = (double) Arrays.stream(sizes).sum();
    long count = count(total, Math.max(MIN_WORK, (double) WORK_PER_SUM * length) / cost, length);
    IntStream.Builder blocks = IntStream.builder();
    long largest = 0;
    long before = 0;
    for (int next = 0; next < sizes.length; ) {
      int first = next;
      long start = before;
      // The whole is cut into equal parts, and a block goes to the part in which its middle lies.
      double end = (Math.floor((before + sizes[next] / 2.0) / total * count) + 1) * total / count;
      do {
        before += sizes[next++];
      } while (next < sizes.length && before + sizes[next] / 2.0 < end);
      blocks.add(next - first);
      largest = Math.max(largest, before - start);
    }
    return new ChunkPlan(blocks.build().toArray(), largest);
  }

  /** A small count is a power of two, which the usual numbers of threads divide evenly. */
  private static long count(double total, double leastSize, int length) {
    long count = Long.highestOneBit((long) Math.max(1, Math.min(ENOUGH_CHUNKS, total / leastSize)));
    while (total / count > Math.max(MAX_SIZE, 2.0 * WORK_PER_SUM * length)) {
      count *= 2;
    }
    return count;
  }
}
