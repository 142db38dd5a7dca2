package org.xccl.ml.data;

import java.util.Arrays;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.compute.MatrixOps;
import org.xccl.ml.compute.MatrixOps.View;

/**
 * Computes the covariance matrix without dividing by the total weight: for every two centred
 * columns, the weighted sum of their products. The label counts as the last column.
 *
 * <p>Centring would make sparse rows dense, so only their columns that lie far from zero are
 * shifted. Their column sums and their total weight follow the matrix in the pass's array, and
 * centre the products at the end.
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

  private final int size;
  private final double[] means;

  private final ColumnShift shift;
  private final long sampleEvery;

  /** Dense rows, centred and weighted, that wait to be multiplied in one batch. */
  private final double[] pending;

  private int pendingRows;

  private Covariance(ColumnSummary summary, ColumnShift shift, long sampleEvery) {
    this.sampleEvery = sampleEvery;
    this.shift = shift;
    size = summary.label() + 1;
    means = new double[size];
    Arrays.setAll(means, summary::mean);
    // The buffer has one unused row, because Spark 3.5's BLAS checks bounds as if a panel reached
    // to the end of its last row.
    pending = new double[(BUFFERED_ROWS + 1) * size];
  }

  /**
   * A collective: returns the symmetric matrix, which has one more row and column than there are
   * features. The array has further elements after it.
   */
  public static double[] of(TrainingData data, ColumnSummary summary) {
    return of(data, summary, 1);
  }

  /**
   * A collective: returns the matrix of a sample, which takes one row in every {@code sampleEvery}.
   */
  public static double[] of(TrainingData data, ColumnSummary summary, long sampleEvery) {
    int size = summary.label() + 1;
    int length = InvalidInputException.checkLength(size * (size + 1L) + 1, "The covariance matrix");
    ColumnShift shift = new ColumnShift(summary, MAX_UNCENTRED_RATIO);
    // A value is multiplied by half of its row's values, in a tighter loop than other passes have.
    double cost = data.storedValues() / (8.0 * data.weightedRows() * sampleEvery);
    double[] sums = data.sum(length, cost, () -> new Covariance(summary, shift, sampleEvery));
    centreAndMirror(shift.apply(summary), sums);
    return sums;
  }

  /** Only the upper triangle of the matrix is valid. */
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
   * Adds the buffered rows' products. It takes a general product for each panel of columns, since
   * dsyrk is slow without a native library.
   */
  private void flush(double[] sums) {
    int panel = Math.min(MAX_PANEL, Math.max(32, size / 64 * 8));
    for (int first = 0; first < size && pendingRows > 0; first += panel) {
      Cancellation.check();
      int width = Math.min(panel, size - first);
      MatrixOps.addProduct(
          first + width,
          width,
          pendingRows,
          1,
          new View(pending, 0, size),
          new View(pending, first, size),
          true,
          new View(sums, first * size, size));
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
    int sparseSums = size * size;
    block.addRow(row, weight, sums, sparseSums);
    sums[sparseSums + last] += weight * label;
    sums[sparseSums + size] += weight;
  }

  /**
   * Centres the sparse rows' products, and copies the upper triangle to the lower.
   *
   * @param shifted the summary of the columns as the sparse rows were summed, that is, after the
   *     shift
   */
  private static void centreAndMirror(ColumnSummary shifted, double[] sums) {
    int size = shifted.label() + 1;
    double[] sparseSums = Arrays.copyOfRange(sums, size * size, size * size + size);
    double sparseWeight = sums[size * size + size];
    double[] means = new double[size];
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
