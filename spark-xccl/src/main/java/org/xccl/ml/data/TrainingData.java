package org.xccl.ml.data;

import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.compute.RankBlocks;
import org.xccl.ml.compute.ThreadTeam;

/**
 * One rank's blocks, with statistics of the rows of all ranks. Only {@code blocks} and {@code
 * ownRows} differ among the ranks.
 *
 * @param ownRows how many rows this rank has
 * @param storedValues how many feature values the blocks of all ranks hold
 * @param weightedRows how many rows have a weight above 0
 * @param weight the sum of the weights
 * @param pairedWeight the sum, over all pairs of different rows, of the product of their weights
 * @param maxLabel the largest label among the rows with a weight above 0
 */
public record TrainingData(
    Communicator comm,
    RankBlocks<InstanceBlock> blocks,
    long ownRows,
    int features,
    long storedValues,
    long weightedRows,
    double weight,
    double pairedWeight,
    double maxLabel) {

  /**
   * A collective: computes the statistics. Every rank throws if there are no rows, or if they
   * differ in their number of features.
   */
  static TrainingData of(
      Communicator comm, ThreadTeam threads, Iterable<InstanceBlock> blocks, InputColumns input) {
    long ownRows = 0;
    LongStream.Builder sizes = LongStream.builder();
    // In order: weightedRows, weight, pairedWeight and storedValues.
    double[] sums = new double[4];
    // In order: the most features, minus the fewest features, and maxLabel.
    double[] maxima = new double[3];
    Arrays.fill(maxima, Double.NEGATIVE_INFINITY);
    for (InstanceBlock block : blocks) {
      ownRows += block.rows;
      sizes.add(block.size());
      sums[3] += block.values.length;
      maxima[0] = Math.max(maxima[0], block.features);
      maxima[1] = Math.max(maxima[1], -block.features);
      for (int row = 0; row < block.rows; row++) {
        double weight = block.weight(row);
        if (weight > 0) {
          sums[0]++;
          sums[2] += weight * sums[1];
          sums[1] += weight;
          maxima[2] = Math.max(maxima[2], block.label(row));
        }
      }
    }
    sums[2] += sums[1] * weightOfLowerRanks(comm, sums[1]);
    comm.allReduce(sums, ReduceOp.SUM);
    comm.allReduce(maxima, ReduceOp.MAX);
    if (maxima[0] < 0) {
      throw new InvalidInputException("The training data is empty: it has no rows.");
    }
    if (maxima[0] != -maxima[1]) {
      throw new InvalidInputException(
          "Feature vectors must all have the same size, but the column \"%s\" has sizes %s and %s."
              .formatted(input.features(), (int) -maxima[1], (int) maxima[0]));
    }
    return new TrainingData(
        comm,
        new RankBlocks<>(threads, blocks, sizes.build().toArray()),
        ownRows,
        (int) maxima[0],
        (long) sums[3],
        (long) sums[0],
        sums[1],
        sums[2],
        maxima[2]);
  }

  private static double weightOfLowerRanks(Communicator comm, double own) {
    double[] weights = new double[comm.size()];
    weights[comm.rank()] = own;
    comm.allReduce(weights, ReduceOp.SUM);
    return Arrays.stream(weights, 0, comm.rank()).sum();
  }

  /** The threads on which this rank computes. */
  public ThreadTeam threads() {
    return blocks.threads();
  }

  TrainingData withBlocks(RankBlocks<InstanceBlock> others) {
    return new TrainingData(
        comm,
        others,
        ownRows,
        features,
        storedValues,
        weightedRows,
        weight,
        pairedWeight,
        maxLabel);
  }

  void checkHasWeight() {
    if (weightedRows == 0) {
      throw new InvalidInputException("Every row has weight 0, so there is nothing to fit.");
    }
  }

  /** The number of classes: as the label's metadata declares it, or else by the largest label. */
  public int classes(int declared) {
    checkHasWeight();
    if (declared > 0 && maxLabel >= declared) {
      throw new InvalidInputException(
          "The label column's metadata declares %s classes, but it holds the label %s."
              .formatted(declared, (int) maxLabel));
    }
    return declared > 0 ? declared : (int) maxLabel + 1;
  }

  /** A collective: the total weight of each class's rows. */
  public double[] classWeights(int classes) {
    return sum(classes, 1, () -> TrainingData::addClassWeights);
  }

  private static void addClassWeights(InstanceBlock block, long rowsBefore, double[] weights) {
    for (int row = 0; row < block.rows; row++) {
      if (block.weight(row) > 0) {
        weights[(int) block.label(row)] += block.weight(row);
      }
    }
  }

  /**
   * A collective: runs one pass on each rank, and returns its {@code length} sums over all ranks.
   * The arguments are those of {@link BlockPass}.
   */
  public double[] sum(
      int length, double cost, Supplier<BlockPass.Aggregator<InstanceBlock>> aggregators) {
    double[] sums = new double[length];
    new BlockPass<>(blocks, length, cost, aggregators).run(sums);
    comm.allReduce(sums, ReduceOp.SUM);
    return sums;
  }
}
