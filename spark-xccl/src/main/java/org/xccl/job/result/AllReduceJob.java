package org.xccl.job.result;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.job.config.JobConfig;
import org.xccl.job.input.InputSource;
import org.xccl.job.launch.JobRunner;
import org.xccl.job.rank.RankContext;

/**
 * Reduces an RDD to one vector on the driver. Ranks fold cached rows where they lie. Other input is
 * first folded in an ordinary stage, so that only one vector for each partition is stored. After
 * the all-reduce each rank sends its share of the result, so it travels once and in parallel.
 */
public final class AllReduceJob {
  private AllReduceJob() {}

  public static <T> double[] of(
      String name, JavaRDD<T> data, JobConfig config, Aggregator<T> aggregator) {
    InputSource<T> source = InputSource.of(data, true);
    if (source.isCached()) {
      return inRanks(new JobRunner<>(name, data.context(), () -> source, config), aggregator);
    }
    JavaRDD<double[]> folded =
        data.mapPartitionsWithIndex(
            (partition, rows) -> foldPartition(aggregator, partition, rows), false);
    return run(
            new JobRunner<>(name, data.context(), () -> InputSource.of(folded, false), config),
            aggregator.op(),
            AllReduceJob::addFolded)
        .orElseGet(aggregator::ofNothing);
  }

  /** Has the ranks fold the rows themselves. */
  public static <T> double[] inRanks(JobRunner<T> runner, Aggregator<T> aggregator) {
    return run(runner, aggregator.op(), aggregator::add).orElseGet(aggregator::ofNothing);
  }

  private interface Step<T> extends Serializable {
    void add(PartialAggregate partial, int partition, Iterator<T> rows) throws Exception;
  }

  /** Gives the values and then their row count, as plain arrays, which any serializer takes. */
  private static <T> Iterator<double[]> foldPartition(
      Aggregator<T> aggregator, int partition, Iterator<T> rows) throws Exception {
    PartialAggregate partial = new PartialAggregate(aggregator.op());
    aggregator.add(partial, partition, rows);
    double[] values = partial.values();
    return values == null
        ? Collections.emptyIterator()
        : List.of(values, new double[] {(double) partial.rows()}).iterator();
  }

  private static void addFolded(
      PartialAggregate partial, int partition, Iterator<double[]> folded) {
    try {
      partial.add(folded.next(), (long) folded.next()[0], partition);
    } catch (BadRowException e) {
      throw e.at(0, partition);
    }
    folded.forEachRemaining(unused -> {}); // reaching the end unlocks the block
  }

  private static <T> Optional<double[]> run(JobRunner<T> runner, ReduceOp op, Step<T> step) {
    return VectorResult.of(
        runner,
        rank -> {
          PartialAggregate partial = new PartialAggregate(op);
          for (int partition : rank.rows().partitions()) {
            step.add(partial, partition, rank.rows().rowsOf(partition));
          }
          return combine(rank, op, partial);
        });
  }

  /** Sends this rank's share of the result, unless no rank had a row. */
  private static byte[] combine(RankContext<?> rank, ReduceOp op, PartialAggregate partial) {
    Communicator comm = rank.comm();
    double[] values = partial.values();
    // Three numbers for each rank: its vector's length plus one (0 if it has no rows), the
    // partition that gave that length, and its row count. Each fills its own, so a sum gathers
    // them.
    double[] table = new double[3 * comm.size()];
    table[3 * comm.rank()] = values == null ? 0 : values.length + 1.0;
    table[3 * comm.rank() + 1] = partial.firstPartition();
    table[3 * comm.rank() + 2] = (double) partial.rows();
    comm.allReduce(table, ReduceOp.SUM);
    int[] entries =
        IntStream.range(0, comm.size()).map(each -> 3 * each).filter(at -> table[at] > 0).toArray();
    if (entries.length == 0) {
      return new byte[0];
    }
    int length = (int) table[entries[0]] - 1;
    double rows = 0;
    for (int at : entries) {
      if ((int) table[at] - 1 != length) {
        throw new BadRowException(
                "has "
                    + ((int) table[at] - 1)
                    + " elements, but the first in partition "
                    + (int) table[entries[0] + 1]
                    + " has "
                    + length)
            .at(0, (int) table[at + 1]);
      }
      rows += table[at + 2];
    }
    VectorResult.Writer result = new VectorResult.Writer(rank.driver(), length);
    if (values == null) {
      values = new double[length];
      Arrays.fill(
          values,
          op == ReduceOp.PRODUCT
              ? 1
              : op == ReduceOp.MIN || op == ReduceOp.MAX ? Double.NaN : -0.0);
    }
    comm.allReduce(values, op == ReduceOp.AVG ? ReduceOp.SUM : op);
    int from = (int) ((long) length * comm.rank() / comm.size());
    int to = (int) ((long) length * (comm.rank() + 1) / comm.size());
    for (int i = from; op == ReduceOp.AVG && i < to; i++) {
      values[i] /= rows;
    }
    result.write(from, values, from, to);
    return result.rest();
  }
}
