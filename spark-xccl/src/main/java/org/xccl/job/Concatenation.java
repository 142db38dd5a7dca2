package org.xccl.job;

import java.nio.DoubleBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.xccl.XcclBuffer;

/**
 * Gathers an RDD's vectors into one array on the driver. The ranks all-gather their sizes, to
 * refuse a result that is too large before any of it is sent. Only the driver needs the values, so
 * each rank sends it its own, as: partition, length, values, and so on for each of its partitions.
 */
final class Concatenation {
  private Concatenation() {}

  static double[] of(XcclJob<double[]> job) {
    Map<Integer, DoubleBuffer> partitions = new TreeMap<>();
    for (byte[] bytes : job.runner("allGather").runOwn(Concatenation::pack)) {
      for (DoubleBuffer packed = Results.doubles(bytes); packed.hasRemaining(); ) {
        int partition = (int) packed.get();
        int length = (int) packed.get();
        partitions.put(partition, packed.slice(packed.position(), length));
        packed.position(packed.position() + length);
      }
    }
    DoubleBuffer all =
        DoubleBuffer.allocate(partitions.values().stream().mapToInt(DoubleBuffer::remaining).sum());
    partitions.values().forEach(all::put);
    return all.array();
  }

  private static byte[] pack(Rank<double[]> rank) {
    Map<Integer, Long> lengths = new LinkedHashMap<>();
    rank.rows()
        .partitions()
        .forEach(partition -> lengths.put(partition, lengthOf(rank.rows(), partition)));
    long bytes = lengths.values().stream().mapToLong(length -> (length + 2) * Double.BYTES).sum();
    long[] sizes = new long[rank.comm().size()];
    rank.comm().allGather(XcclBuffer.of(new long[] {bytes}), XcclBuffer.of(sizes));
    rank.driver().checkFits(Arrays.stream(sizes).sum());
    byte[] packed = new byte[(int) bytes];
    DoubleBuffer out = Results.doubles(packed);
    lengths.forEach(
        (partition, length) -> {
          out.put(partition).put((double) length);
          rank.rows().rowsOf(partition).forEachRemaining(out::put);
        });
    return packed;
  }

  private static long lengthOf(Share<double[]> share, int partition) {
    long length = 0;
    Iterator<double[]> rows = share.rowsOf(partition);
    for (long row = 0; rows.hasNext(); row++) {
      try {
        length += VectorFold.present(rows.next()).length;
      } catch (VectorFold.BadRow e) {
        throw e.at(VectorFold.place(row, partition));
      }
    }
    return length;
  }
}
