package org.xccl.ml.data;


import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;

/**
 * Subtracts their means from the features that lie far from zero for their spread, such as
 * timestamps. Sums of such values lose the digits in which rows differ, and centring afterwards
 * cannot bring those back. Nearly every row stores such a feature, so sparse rows stay sparse.
 */
 public final class ColumnShift {
  /** The shifted features, rising, and what is subtracted from each. */
  private final int[] columns;

  private final double[] origins;

  /**
   * Shifts each feature whose mean is more than {@code ratio} times its deviation, if that is not
   * 0.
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
   * For passes that multiply rows by a model, and so lose digits in proportion to the ratio. It is
   * high, because each pass then copies its rows.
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

  /** The same rows, shifted afresh in each pass. */
   public TrainingData apply(TrainingData data) {
    if (columns.length == 0) {
      return data;
    }
    return data.withBlocks(
        () -> StreamSupport.stream(data.blocks().spliterator(), false).map(this::apply).iterator());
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

  /** Merges each row's own features with the shifted ones. A row of weight 0 is left as it is. */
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
