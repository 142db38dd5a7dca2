package org.xccl.ml.data;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gathers one partition's rows into blocks. Dense and sparse rows go to separate blocks, so no row
 * is converted to a form that takes more memory.
 */
public final class BlockBuilder {
  private static final double[] NO_DOUBLES = {};
  private static final int[] NO_INTS = {};

  private final int features;
  private final Consumer<InstanceBlock> output;
  private final PendingBlock dense;
  private final PendingBlock sparse;

  public BlockBuilder(int partition, int features, int maxBytes, Consumer<InstanceBlock> output) {
    this.features = features;
    this.output = output;
    int capacity = maxBytes / Double.BYTES;
    // A row's id holds its partition, a bit that tells whether it is sparse, and its position among
    // the partition's rows of that kind.
    long firstId = (long) partition << 40;
    dense = new PendingBlock(true, firstId, capacity - capacity % features);
    sparse = new PendingBlock(false, firstId + (1L << 39), capacity);
  }

  /**
   * Adds a row that is made of the first {@code count} values. For a dense row, {@code indices} is
   * null.
   */
  public void add(
      double[] values, int @Nullable [] indices, int count, double label, double weight) {
    (indices == null ? dense : sparse).add(values, indices, count, label, weight);
  }

  /** Sends the rows that do not yet fill a block to the output. */
  public void flush() {
    dense.flush();
    sparse.flush();
  }

  /** The dense or the sparse block that is being filled. */
  private final class PendingBlock {
    private final boolean isDense;
    private final int capacity;
    private long nextId;
    private int rows;
    private int used;
    private double[] values = NO_DOUBLES;
    private int[] indices = NO_INTS;
    private int[] starts = new int[1];
    private double[] labels = NO_DOUBLES;
    private double[] weights = NO_DOUBLES;

    PendingBlock(boolean isDense, long firstId, int capacity) {
      this.isDense = isDense;
      this.nextId = firstId;
      this.capacity = capacity;
    }

    void add(double[] row, int @Nullable [] columns, int count, double label, double weight) {
      if (count > capacity - used || rows >= capacity) {
        flush();
      }
      if (values.length < used + count) {
        values = new double[Math.max(capacity, count)];
      }
      if (rows == labels.length) {
        labels = Arrays.copyOf(labels, Math.max(64, 2 * rows));
        weights = Arrays.copyOf(weights, labels.length);
        starts = Arrays.copyOf(starts, labels.length + 1);
      }
      System.arraycopy(row, 0, values, used, count);
      if (columns != null) {
        indices = indices.length < values.length ? new int[values.length] : indices;
        System.arraycopy(columns, 0, indices, used, count);
      }
      used += count;
      labels[rows] = label;
      weights[rows] = weight;
      starts[++rows] = used;
    }

    void flush() {
      if (rows == 0) {
        return;
      }
      boolean full = used == values.length;
      output.accept(
          new InstanceBlock(
              nextId,
              rows,
              features,
              full ? values : Arrays.copyOf(values, used),
              isDense ? NO_INTS : Arrays.copyOf(indices, used),
              isDense ? NO_INTS : Arrays.copyOf(starts, rows + 1),
              copyUnlessAll(0, labels),
              copyUnlessAll(1, weights)));
      values = full ? NO_DOUBLES : values;
      nextId += rows;
      rows = 0;
      used = 0;
    }

    /**
     * Copies the labels or the weights, or returns an empty array if all have the default value.
     */
    private double[] copyUnlessAll(double defaultValue, double[] column) {
      for (int row = 0; row < rows; row++) {
        if (column[row] != defaultValue) {
          return Arrays.copyOf(column, rows);
        }
      }
      return NO_DOUBLES;
    }
  }
}
