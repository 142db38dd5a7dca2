package org.xccl.ml.data;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.compute.MatrixOps;
import org.xccl.ml.compute.MatrixOps.View;

/**
 * Multiplies a batch of a block's rows by a matrix with {@code outputs} columns. A batch is small
 * enough to stay in the processor's cache, so {@link #multiply} and {@link #addTo} together read it
 * from main memory only once.
 *
 * <p>The matrix is stored feature by feature: all of feature 0's outputs, then all of feature 1's.
 * So the elements that one sparse value needs lie next to each other.
 */
public final class BlockMultiplier {
  private static final int CACHED_DOUBLES = 32 << 10;

  private final int features;
  private final int outputs;
  private final int[] rows;
  private @Nullable InstanceBlock block;
  private int count;

  /** The loaded rows as the columns of a matrix, or null if they stay sparse. */
  private @Nullable View dense;

  private double[] copies = {};

  public BlockMultiplier(int features, int outputs) {
    this.features = features;
    this.outputs = outputs;
    rows = new int[Math.max(1, Math.min(512, CACHED_DOUBLES / outputs))];
  }

  /** The most rows that a batch can have. */
  public int capacity() {
    return rows.length;
  }

  /** How many of this block's rows to load at a time. */
  public int stride(InstanceBlock of) {
    return isForBlas(of)
        ? Math.min(rows.length, Math.max(32, CACHED_DOUBLES / features))
        : rows.length;
  }

  private boolean isForBlas(InstanceBlock of) {
    return of.isDense() || (outputs >= 4 && of.isWorthExpanding());
  }

  /**
   * Loads the next {@link #stride} rows from {@code first}, or as many as are left, and returns how
   * many it loaded.
   */
  public int load(InstanceBlock of, int first) {
    int length = Math.min(stride(of), of.rows - first);
    for (int i = 0; i < length; i++) {
      rows[i] = first + i;
    }
    load(of, rows, length);
    return length;
  }

  /**
   * Loads the rows that the first {@code length} elements of {@code chosen} name. They must be in
   * ascending order, and there must be from one to {@link #stride} of them.
   */
  public void load(InstanceBlock of, int[] chosen, int length) {
    Cancellation.check();
    System.arraycopy(chosen, 0, rows, 0, length);
    block = of;
    count = length;
    if (!isForBlas(of)) {
      dense = null;
    } else if (of.isDense() && rows[count - 1] - rows[0] == count - 1) {
      dense = new View(of.values, of.start(rows[0]), features);
    } else {
      copies = copies.length < count * features ? new double[count * features] : copies;
      for (int i = 0; i < count; i++) {
        of.copyRow(rows[i], copies, i * features);
      }
      dense = new View(copies, 0, features);
    }
  }

  /**
   * Multiplies the loaded rows by the matrix. {@code products} gets the first row's outputs, then
   * the second row's, and so on.
   */
  public void multiply(double[] matrix, double[] products) {
    if (dense == null) {
      multiplySparse(requireNonNull(block), matrix, products);
    } else if (outputs == 1) {
      MatrixOps.multiplyTransposed(features, count, dense, matrix, products);
    } else {
      Arrays.fill(products, 0, count * outputs, 0);
      MatrixOps.addProduct(
          outputs, count, features, 1, byOutputs(matrix), dense, false, byOutputs(products));
    }
  }

  /**
   * For each output, adds each loaded row times its factor to that column of {@code matrix}. The
   * factors are laid out as the products of {@link #multiply} are.
   */
  public void addTo(double[] matrix, double[] factors) {
    if (dense == null) {
      addSparse(requireNonNull(block), matrix, factors);
    } else if (outputs == 1) {
      MatrixOps.addProduct(features, count, dense, factors, matrix);
    } else {
      MatrixOps.addProduct(
          outputs, features, count, 1, byOutputs(factors), dense, true, byOutputs(matrix));
    }
  }

  private View byOutputs(double[] values) {
    return new View(values, 0, outputs);
  }

  private void multiplySparse(InstanceBlock of, double[] matrix, double[] products) {
    double[] values = of.values;
    int[] indices = of.indices;
    Arrays.fill(products, 0, count * outputs, 0);
    for (int i = 0; i < count; i++) {
      int end = of.end(rows[i]);
      if (outputs == 1) {
        double sum = 0;
        for (int at = of.start(rows[i]); at < end; at++) {
          sum += values[at] * matrix[indices[at]];
        }
        products[i] = sum;
      } else {
        for (int at = of.start(rows[i]); at < end; at++) {
          addOutputs(values[at], matrix, indices[at] * outputs, products, i * outputs);
        }
      }
    }
  }

  private void addSparse(InstanceBlock of, double[] matrix, double[] factors) {
    for (int i = 0; i < count; i++) {
      if (outputs > 1) {
        for (int at = of.start(rows[i]), end = of.end(rows[i]); at < end; at++) {
          addOutputs(of.values[at], factors, i * outputs, matrix, of.indices[at] * outputs);
        }
      } else if (factors[i] != 0) {
        of.addRow(rows[i], factors[i], matrix, 0);
      }
    }
  }

  private void addOutputs(double factor, double[] source, int from, double[] target, int to) {
    for (int k = 0; k < outputs; k++) {
      target[to + k] += factor * source[from + k];
    }
  }
}
