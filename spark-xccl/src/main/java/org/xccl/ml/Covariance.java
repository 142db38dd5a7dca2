package org.xccl.ml;

import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import org.xccl.ReduceOp;
import org.xccl.ml.shim.Netlib;

/** Sums the weighted products of every two centred columns, with the label as the last column. */
final class Covariance {
  private static final int ROWS = 256;

  /** Keeps each call of BLAS short, since a killed task cannot leave one. */
  private static final int MAX_PANEL = 128;

  /** Products of uncentred values lose digits as the square of their mean over their deviation. */
  private static final double MOST_UNCENTRED = 30;

  private final BLAS blas = Netlib.blas();
  private final int size;
  private final double[] means;

  /** Column by column; only the upper triangle counts until the end. */
  private final double[] sums;

  private final double[] pending;
  private int pendingRows;

  // Sparse rows are summed with only their far columns shifted, and centred at the end with these.
  private final double[] sparseSums;
  private double sparseWeight;

  private Covariance(ColumnSummary moments) {
    size = moments.label() + 1;
    sums =
        new double[InvalidInputException.checkLength((long) size * size, "The covariance matrix")];
    means = new double[size];
    Arrays.setAll(means, moments::mean);
    // Spark 3.5's BLAS checks bounds as if a panel's last row were whole, so one more is spare.
    pending = new double[(ROWS + 1) * size];
    sparseSums = new double[size];
  }

  /** A collective: the symmetric matrix, with one more row and column than there are features. */
  static double[] of(TrainingData data, ColumnSummary moments) {
    return of(data, moments, 1);
  }

  /** The same, over only one in so many rows. */
  static double[] of(TrainingData data, ColumnSummary moments, long every) {
    Covariance scatter = new Covariance(moments);
    ColumnShift shift = new ColumnShift(moments, MOST_UNCENTRED);
    for (InstanceBlock raw : data.blocks()) {
      boolean dense = raw.isWorthExpanding();
      InstanceBlock block = dense ? raw : shift.apply(raw);
      for (long at = Math.floorMod(-block.firstId, every); at < block.rows; at += every) {
        int row = (int) at;
        if (block.weight(row) > 0 && dense) {
          scatter.addDense(block, row);
        } else if (block.weight(row) > 0) {
          scatter.addSparse(block, row);
        }
      }
    }
    scatter.flush();
    scatter.finish(shift.apply(moments));
    data.comm().allReduce(scatter.sums, ReduceOp.SUM);
    return scatter.sums;
  }

  private void addDense(InstanceBlock block, int row) {
    int offset = pendingRows * size;
    block.copyRow(row, pending, offset);
    pending[offset + size - 1] = block.label(row);
    double root = Math.sqrt(block.weight(row));
    for (int j = 0; j < size; j++) {
      pending[offset + j] = (pending[offset + j] - means[j]) * root;
    }
    if (++pendingRows == ROWS) {
      flush();
    }
  }

  /** By panels of dgemm, which unlike dsyrk is also fast without a native library. */
  private void flush() {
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

  private void addSparse(InstanceBlock block, int row) {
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

  /** {@code moments} are those of the sparse rows as they were summed. */
  private void finish(ColumnSummary moments) {
    Arrays.setAll(means, moments::mean);
    means[size - 1] = 0; // sparse rows' labels are centred already
    for (int j = 0; j < size; j++) {
      Cancellation.check();
      for (int i = 0; i <= j; i++) {
        double centred =
            sums[j * size + i]
                - means[i] * sparseSums[j]
                - means[j] * (sparseSums[i] - sparseWeight * means[i]);
        boolean constant = moments.deviation(i) == 0 || moments.deviation(j) == 0;
        sums[j * size + i] = constant ? 0 : centred;
        sums[i * size + j] = sums[j * size + i];
      }
    }
  }
}
