package org.xccl.ml.data;

import java.util.Arrays;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.xccl.ml.compute.Block;

/**
 * Rows that are all dense or all sparse, stored one after another in primitive arrays. The arrays
 * must not be changed.
 */
public final class InstanceBlock implements Block {
  /**
   * The most bytes that a block's values take, unless one row needs more. It is just under the
   * smallest region of the G1 collector, which then neither copies the array nor wastes much of a
   * region on it.
   */
  public static final int MAX_BYTES = (1 << 20) - 64;

  /**
   * The id of the first row. Row i has the id {@code firstId + i}, which is the same whichever rank
   * holds the block.
   */
  public final long firstId;

  public final int rows;
  final int features;
  public final double[] values;

  /** The index of each value's feature. Empty if the block is dense. */
  public final int[] indices;

  /**
   * Where each row starts in {@code values}, and then where the last one ends. Empty if the block
   * is dense.
   */
  final int[] starts;

  /** Each row's label. Empty if all are 0. */
  final double[] labels;

  /** Each row's weight. Empty if all are 1. */
  final double[] weights;

  InstanceBlock(
      long firstId,
      int rows,
      int features,
      double[] values,
      int[] indices,
      int[] starts,
      double[] labels,
      double[] weights) {
    this.firstId = firstId;
    this.rows = rows;
    this.features = features;
    this.values = values;
    this.indices = indices;
    this.starts = starts;
    this.labels = labels;
    this.weights = weights;
  }

  /** The same rows, labels and weights, with other features. */
  InstanceBlock withValues(double[] newValues, int[] newIndices, int[] newStarts) {
    return new InstanceBlock(
        firstId, rows, features, newValues, newIndices, newStarts, labels, weights);
  }

  @Override
  public int rows() {
    return rows;
  }

  /** Each row counts as one more number, for its label or its start. */
  @Override
  public long size() {
    return (long) values.length + rows;
  }

  public boolean isDense() {
    return starts.length == 0;
  }

  /**
   * Whether at least a fifth of the elements are stored. Dense copies of such rows go through BLAS
   * faster than a loop goes through their indices.
   */
  boolean isWorthExpanding() {
    return values.length >= 0.2 * rows * features;
  }

  public int start(int row) {
    return isDense() ? row * features : starts[row];
  }

  public int end(int row) {
    return start(row + 1);
  }

  public double label(int row) {
    return labels.length == 0 ? 0 : labels[row];
  }

  public double weight(int row) {
    return weights.length == 0 ? 1 : weights[row];
  }

  /** Copies a row into {@code target} in dense form. */
  public void copyRow(int row, double[] target, int offset) {
    if (isDense()) {
      System.arraycopy(values, start(row), target, offset, features);
    } else {
      Arrays.fill(target, offset, offset + features, 0);
      addRow(row, 1, target, offset);
    }
  }

  /** Adds {@code factor} times a row to {@code target}, starting at {@code offset}. */
  public void addRow(int row, double factor, double[] target, int offset) {
    int start = start(row);
    if (isDense()) {
      for (int j = 0; j < features; j++) {
        target[offset + j] += factor * values[start + j];
      }
    } else {
      for (int at = start, end = end(row); at < end; at++) {
        target[offset + indices[at]] += factor * values[at];
      }
    }
  }

  public Vector vector(int row) {
    double[] own = Arrays.copyOfRange(values, start(row), end(row));
    return isDense()
        ? Vectors.dense(own)
        : Vectors.sparse(features, Arrays.copyOfRange(indices, start(row), end(row)), own);
  }
}
