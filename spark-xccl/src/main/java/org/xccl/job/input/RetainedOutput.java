package org.xccl.job.input;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.StorageLevel;
import org.slf4j.LoggerFactory;
import org.xccl.job.shim.Blocks;
import org.xccl.job.shim.Lineage;

/**
 * Partitions that Spark keeps from one job to the next, and replaces one by one when they are lost:
 * a cached RDD's blocks, or a shuffle's map output.
 */
sealed interface RetainedOutput {
  /** The RDD whose partitions these are. */
  RDD<?> rdd();

  /** Lives exactly as long as Spark may keep the output. */
  Object owner();

  /** How many of the partitions Spark has now. */
  int available();

  /** Makes the next job that needs them compute them all. */
  void drop();

  /** All that these RDDs have cached, and all the shuffles that they read directly. */
  static List<RetainedOutput> of(List<RDD<?>> rdds) {
    List<RetainedOutput> outputs = new ArrayList<>();
    for (RDD<?> rdd : rdds) {
      if (!rdd.getStorageLevel().equals(StorageLevel.NONE())) {
        outputs.add(new Cache(rdd));
      }
      Lineage.shufflesOf(rdd).forEach(shuffle -> outputs.add(new Shuffle(shuffle)));
    }
    return outputs;
  }

  record Cache(RDD<?> rdd) implements RetainedOutput {
    @Override
    public Object owner() {
      return rdd;
    }

    @Override
    public int available() {
      List<Blocks.Id> blocks =
          IntStream.range(0, rdd.getNumPartitions())
              .mapToObj(partition -> new Blocks.Id(rdd.id(), partition))
              .toList();
      return (int) Blocks.holders(blocks).stream().filter(holders -> !holders.isEmpty()).count();
    }

    /** The RDD stays persisted, so Spark caches it again. */
    @Override
    public void drop() {
      LoggerFactory.getLogger(RetainedOutput.class)
          .warn(
              "Dropping the cached blocks of {}, since a shuffle behind them may have run again.",
              rdd);
      Blocks.removeAll(rdd);
    }
  }

  record Shuffle(ShuffleDependency<?, ?, ?> dependency) implements RetainedOutput {
    @Override
    public RDD<?> rdd() {
      return dependency.rdd();
    }

    @Override
    public Object owner() {
      return dependency;
    }

    @Override
    public int available() {
      return Lineage.availableMapOutputs(dependency.shuffleId());
    }

    @Override
    public void drop() {
      Lineage.forgetShuffleOutput(dependency.shuffleId());
    }
  }
}
