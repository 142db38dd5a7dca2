package org.xccl.ml.data;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Centres the features whose mean is very large compared with their standard deviation, such as
 * timestamps. Sums of such values lose the digits in which the rows differ, and centring the sums
 * afterwards cannot bring those back. Such a feature is non-zero in nearly every row, so centring
 * it keeps sparse rows sparse.
 */
public final class ColumnShift {
  /** The indices of the shifted features, in ascending order. */
  private final int[] columns;

  /** What is subtracted from each of them. */
  private final double[] origins;

  /**
   * Shifts each feature that is not constant and whose mean is more than {@code ratio} standard
   * deviations from zero.
   */
  ColumnShift(ColumnSummary summary, double ratio) {
    columns =
        IntStream.range(0, summary.label())
            .filter(j -> summary.deviation(j) > 0)
            .filter(j -> Math.abs(summary.mean(j)) > ratio * summary.deviation(j))
            .toArray();
    origins = Arrays.stream(columns).mapToDouble(summary::mean).toArray();
  }

  /**
   * The shift for passes that multiply rows by a model. Their rounding error grows only in
   * proportion to a feature's mean over its deviation. The threshold is high, because with a shift
   * every pass has to copy its rows.
   */
  public static ColumnShift forProducts(ColumnSummary summary) {
    return new ColumnShift(summary, 1e5);
  }

  public static ColumnShift none(ColumnSummary summary) {
    return new ColumnShift(summary, Double.POSITIVE_INFINITY);
  }

  public ColumnSummary apply(ColumnSummary summary) {
    return columns.length == 0 ? summary : summary.withMeansOfZero(columns);
  }

  /**
   * A view of the data that shifts each block again whenever it is read, so the stored blocks stay
   * unchanged.
   */
  public TrainingData apply(TrainingData data) {
    if (columns.length == 0) {
      return data;
    }
    return data.withBlocks(data.blocks().map(this::apply));
  }

  InstanceBlock apply(InstanceBlock block) {
    if (columns.length == 0) {
      return block;
    }
    return block.isDense() ? shiftDense(block) : shiftSparse(block);
  }

  /** How many features are shifted. */
  public int count() {
    return columns.length;
  }

  /** The index of the i-th shifted feature. */
  public int column(int i) {
    return columns[i];
  }

  /** What is subtracted from the i-th shifted feature. */
  public double origin(int i) {
    return origins[i];
  }

  private InstanceBlock shiftDense(InstanceBlock block) {
    double[] values = block.values.clone();
    for (int row = 0; row < block.rows; row++) {
      for (int i = 0; i < columns.length; i++) {
        values[block.start(row) + columns[i]] -= origins[i];
      }
    }
    return block.withValues(values, block.indices, new int[0]);
  }

  /**
   * Merges each row's stored features with the shifted ones, in order of index. A row of weight 0
   * is left as it is.
   */
  private InstanceBlock shiftSparse(InstanceBlock block) {
    long weighted = IntStream.range(0, block.rows).filter(row -> block.weight(row) > 0).count();
    int most =
        InvalidInputException.checkLength(
            block.values.length + weighted * columns.length, "A centred block");
    double[] values = new double[most];
    int[] indices = new int[most];
    int[] starts = new int[block.rows + 1];
    int used = 0;
    for (int row = 0; row < block.rows; row++) {
      int at = block.start(row);
      int end = block.end(row);
      for (int i = block.weight(row) > 0 ? 0 : columns.length;
          at < end || i < columns.length;
          used++) {
        int stored = at < end ? block.indices[at] : Integer.MAX_VALUE;
        int shifted = i < columns.length ? columns[i] : Integer.MAX_VALUE;
        indices[used] = Math.min(stored, shifted);
        values[used] =
            (stored <= shifted ? block.values[at++] : 0) - (shifted <= stored ? origins[i++] : 0);
      }
      starts[row + 1] = used;
    }
    return block.withValues(Arrays.copyOf(values, used), indices, starts);
  }
}
