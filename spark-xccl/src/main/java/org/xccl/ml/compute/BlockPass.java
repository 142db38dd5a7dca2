package org.xccl.ml.compute;

import java.util.function.Supplier;

/**
 * A pass over one rank's blocks that adds up an array of sums. This class alone decides which
 * thread reads which block and in which order partial sums are merged. That order is fixed, since
 * the bits of a floating-point sum depend on it.
 *
 * <p>The calling thread gives all the blocks, in their stored order, to one aggregator, which adds
 * straight into the result. Callers must not count on there being only one: their sums must come
 * out right if several aggregators each take some of the blocks and their arrays are then added.
 */
public final class BlockPass<B extends Block> {
  /**
   * Adds blocks to partial sums. One thread uses it at a time, so it may keep scratch arrays, and
   * it serves again in each run of the pass.
   */
  public interface Aggregator<B> {
    /**
     * Adds one block's part to {@code sums}.
     *
     * @param rowsBefore how many rows the rank's earlier blocks have, with which an algorithm can
     *     index the state that it keeps for each row
     */
    void add(B block, long rowsBefore, double[] sums);

    /**
     * Is called after this aggregator's last block of a run, to add whatever it has held back.
     * Returns its part of one further sum that has no place in the array, such as a loss.
     */
    default double finish(double[] sums) {
      return 0;
    }
  }

  private final Iterable<B> blocks;
  private final Aggregator<B> aggregator;

  /**
   * An aggregator that has state must be a new one each time that {@code aggregators} is called.
   */
  public BlockPass(Iterable<B> blocks, Supplier<Aggregator<B>> aggregators) {
    this.blocks = blocks;
    aggregator = aggregators.get();
  }

  /**
   * Reads every block once, and leaves this rank's totals in {@code sums}, which must be all zeros.
   * Returns the total of what {@link Aggregator#finish} returned.
   */
  public double run(double[] sums) {
    long rowsBefore = 0;
    for (B block : blocks) {
      aggregator.add(block, rowsBefore, sums);
      rowsBefore += block.rows();
    }
    return aggregator.finish(sums);
  }
}
