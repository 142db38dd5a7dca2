package org.xccl.job.result;

import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;
import org.xccl.job.input.RankInput;
import org.xccl.job.launch.JobRunner;
import org.xccl.job.rank.RankContext;

/**
 * Gathers an RDD's vectors into one array on the driver. The ranks all-gather their partitions'
 * lengths, which tell each where its values go, and whether the result is too large. Only the
 * driver needs the values, so each rank sends it its own.
 */
public final class AllGatherJob {
  private AllGatherJob() {}

  public static double[] of(JobRunner<double[]> runner) {
    return VectorResult.of(runner, AllGatherJob::send).orElseThrow();
  }

  private static byte[] send(RankContext<double[]> rank) {
    RankInput<double[]> share = rank.rows();
    ByteBuffer own = ByteBuffer.allocate(share.partitions().size() * (Integer.BYTES + Long.BYTES));
    share
        .partitions()
        .forEach(partition -> own.putInt(partition).putLong(lengthOf(share, partition)));
    Map<Integer, Long> lengths = new TreeMap<>();
    for (byte[] bytes : rank.comm().allGather(own.array())) {
      for (ByteBuffer each = ByteBuffer.wrap(bytes); each.hasRemaining(); ) {
        lengths.put(each.getInt(), each.getLong());
      }
    }
    VectorResult.Writer result =
        new VectorResult.Writer(
            rank.driver(), lengths.values().stream().mapToLong(length -> length).sum());
    long start = 0;
    for (Map.Entry<Integer, Long> partition : lengths.entrySet()) {
      if (share.partitions().contains(partition.getKey())) {
        long offset = start;
        for (Iterator<double[]> rows = share.rowsOf(partition.getKey()); rows.hasNext(); ) {
          double[] row = rows.next();
          result.write(offset, row, 0, row.length);
          offset += row.length;
        }
      }
      start += partition.getValue();
    }
    return result.rest();
  }

  private static long lengthOf(RankInput<double[]> share, int partition) {
    long length = 0;
    Iterator<double[]> rows = share.rowsOf(partition);
    for (long row = 0; rows.hasNext(); row++) {
      try {
        length += VectorAggregator.present(rows.next()).length;
      } catch (BadRowException e) {
        throw e.at(row, partition);
      }
    }
    return length;
  }
}
