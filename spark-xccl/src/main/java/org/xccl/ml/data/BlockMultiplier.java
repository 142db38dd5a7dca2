package org.xccl.ml.data;

import static java.util.Objects.requireNonNull;

import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.shim.Netlib;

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

  private final BLAS blas = Netlib.blas();
  private final int features;
  private final int outputs;
  private final int[] rows;
  private @Nullable InstanceBlock block;
  private int count;
  private double @Nullable [] dense;
  private int offset;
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
      dense = of.values;
      offset = of.start(rows[0]);
    } else {
      copies = copies.length < count * features ? new double[count * features] : copies;
      for (int i = 0; i < count; i++) {
        of.copyRow(rows[i], copies, i * features);
      }
      dense = copies;
      offset = 0;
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
      blas.dgemv("T", features, count, 1, dense, offset, features, matrix, 0, 1, 0, products, 0, 1);
    } else {
      blas.dgemm(
          "N", "N", outputs, count, features, 1, matrix, 0, outputs, dense, offset, features, 0,
          products, 0, outputs);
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
      blas.dgemv("N", features, count, 1, dense, offset, features, factors, 0, 1, 1, matrix, 0, 1);
    } else {
      blas.dgemm(
          "N", "T", outputs, features, count, 1, factors, 0, outputs, dense, offset, features, 1,
          matrix, 0, outputs);
    }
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
