package org.xccl.ml.data;

import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.shim.Netlib;

/**
 * Computes the covariance matrix without dividing by the total weight: for every two centred
 * columns, the weighted sum of their products. The label counts as the last column.
 */
public final class Covariance implements BlockPass.Aggregator<InstanceBlock> {
  private static final int BUFFERED_ROWS = 256;

  /**
   * The most columns in one call of BLAS. Calls must be short, since a task cannot notice during
   * one that it has been killed.
   */
  private static final int MAX_PANEL = 128;

  /**
   * A column of sparse rows is centred before multiplying if its mean is more than this many
   * deviations from zero. The rounding error of uncentred products grows as the square of that
   * ratio.
   */
  private static final double MAX_UNCENTRED_RATIO = 30;

  private final BLAS blas = Netlib.blas();
  private final int size;
  private final double[] means;

  private final ColumnSummary summary;
  private final ColumnShift shift;
  private final long sampleEvery;

  /** Dense rows, centred and weighted, that wait to be multiplied in one batch. */
  private final double[] pending;

  private int pendingRows;

  // Centring would make sparse rows dense, so only their columns that lie far from zero are
  // shifted. These column sums and their total weight then centre the products at the end.
  private final double[] sparseSums;
  private double sparseWeight;

  private Covariance(ColumnSummary summary, long sampleEvery) {
    this.summary = summary;
    this.sampleEvery = sampleEvery;
    shift = new ColumnShift(summary, MAX_UNCENTRED_RATIO);
    size = summary.label() + 1;
    means = new double[size];
    Arrays.setAll(means, summary::mean);
    // The buffer has one unused row, because Spark 3.5's BLAS checks bounds as if a panel reached
    // to the end of its last row.
    pending = new double[(BUFFERED_ROWS + 1) * size];
    sparseSums = new double[size];
  }

  /**
   * A collective: returns the symmetric matrix, which has one more row and column than there are
   * features.
   */
  public static double[] of(TrainingData data, ColumnSummary summary) {
    return of(data, summary, 1);
  }

  /**
   * A collective: returns the matrix of a sample, which takes one row in every {@code sampleEvery}.
   */
  public static double[] of(TrainingData data, ColumnSummary summary, long sampleEvery) {
    long size = summary.label() + 1L;
    int length = InvalidInputException.checkLength(size * size, "The covariance matrix");
    return data.sum(length, () -> new Covariance(summary, sampleEvery));
  }

  /** Only the upper triangle of {@code sums} is valid until {@link #finish} mirrors it. */
  @Override
  public void add(InstanceBlock raw, long rowsBefore, double[] sums) {
    boolean dense = raw.isWorthExpanding();
    InstanceBlock block = dense ? raw : shift.apply(raw);
    for (long at = Math.floorMod(-block.firstId, sampleEvery); at < block.rows; at += sampleEvery) {
      int row = (int) at;
      if (block.weight(row) > 0 && dense) {
        addDense(block, row, sums);
      } else if (block.weight(row) > 0) {
        addSparse(block, row, sums);
      }
    }
  }

  @Override
  public double finish(double[] sums) {
    flush(sums);
    centreAndMirror(shift.apply(summary), sums);
    return 0;
  }

  private void addDense(InstanceBlock block, int row, double[] sums) {
    int offset = pendingRows * size;
    block.copyRow(row, pending, offset);
    pending[offset + size - 1] = block.label(row);
    double sqrtWeight = Math.sqrt(block.weight(row));
    for (int j = 0; j < size; j++) {
      pending[offset + j] = (pending[offset + j] - means[j]) * sqrtWeight;
    }
    if (++pendingRows == BUFFERED_ROWS) {
      flush(sums);
    }
  }

  /**
   * Adds the buffered rows' products. It calls dgemm for each panel of columns, since dsyrk is slow
   * without a native library.
   */
  private void flush(double[] sums) {
    int panel = Math.min(MAX_PANEL, Math.max(32, size / 64 * 8));
    for (int first = 0; first < size && pendingRows > 0; first += panel) {
      Cancellation.check();
      int width = Math.min(panel, size - first);
      blas.dgemm(
          "N",
          "T",
          first + width,
          width,
          pendingRows,
          1,
          pending,
          0,
          size,
          pending,
          first,
          size,
          1,
          sums,
          first * size,
          size);
    }
    pendingRows = 0;
  }

  private void addSparse(InstanceBlock block, int row, double[] sums) {
    Cancellation.check();
    double weight = block.weight(row);
    int start = block.start(row);
    for (int b = start, end = block.end(row); b < end; b++) {
      double factor = weight * block.values[b];
      int column = block.indices[b] * size;
      for (int a = start; a <= b; a++) {
        sums[column + block.indices[a]] += factor * block.values[a];
      }
    }
    int last = size - 1;
    double label = block.label(row) - means[last];
    block.addRow(row, weight * label, sums, last * size);
    sums[last * size + last] += weight * label * label;
    block.addRow(row, weight, sparseSums, 0);
    sparseSums[last] += weight * label;
    sparseWeight += weight;
  }

  /**
   * Centres the sparse rows' products, and copies the upper triangle to the lower.
   *
   * @param shifted the summary of the columns as the sparse rows were summed, that is, after the
   *     shift
   */
  private void centreAndMirror(ColumnSummary shifted, double[] sums) {
    Arrays.setAll(means, shifted::mean);
    means[size - 1] = 0; // sparse rows' labels are centred already
    for (int j = 0; j < size; j++) {
      Cancellation.check();
      for (int i = 0; i <= j; i++) {
        double centred =
            sums[j * size + i]
                - means[i] * sparseSums[j]
                - means[j] * (sparseSums[i] - sparseWeight * means[i]);
        boolean constant = shifted.deviation(i) == 0 || shifted.deviation(j) == 0;
        sums[j * size + i] = constant ? 0 : centred;
        sums[i * size + j] = sums[j * size + i];
      }
    }
  }
}
