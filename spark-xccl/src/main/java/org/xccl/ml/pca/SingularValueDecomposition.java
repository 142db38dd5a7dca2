package org.xccl.ml.pca;

import dev.ludovic.netlib.lapack.LAPACK;
import java.util.Arrays;
import org.netlib.util.intW;
import org.xccl.XcclException;
import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.compute.MatrixOps;
import org.xccl.ml.compute.MatrixOps.View;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.data.InvalidInputException;
import org.xccl.ml.shim.Netlib;

/**
 * The leading singular values and left singular vectors of a square matrix A. For a positive
 * semi-definite matrix these are its eigenpairs.
 *
 * <p>It takes the steps of LAPACK's dgesdd, which MLlib's PCA calls, so that the vectors get the
 * same signs: it reduces A to Q B P' with a bidiagonal B, decomposes B, and multiplies B's vectors
 * by Q. Unlike one call of dgesdd, it stops when the task is killed, and multiplies only the
 * vectors that are wanted.
 */
final class SingularValueDecomposition {
  private static final int MAX_PANEL = 32;

  /**
   * A panel is the group of columns that one call of LAPACK handles. Its width times the number of
   * the matrix's elements stays below this, which keeps each call short.
   */
  private static final long MAX_PANEL_WORK = 1 << 26;

  /** How many columns a thread updates at a time. */
  private static final int UPDATED_COLUMNS = 96;

  private final ThreadTeam threads;
  private final LAPACK lapack = Netlib.lapack();
  private final double[] matrix;
  private final int size;
  private final int stride;
  private final int panel;

  // The two diagonals of B. The decomposition replaces the main one with the singular values.
  private final double[] diagonal;
  private final double[] superdiagonal;

  /**
   * The scalar factors of the Householder reflectors that make up Q. Their vectors are stored in
   * {@code matrix}.
   */
  private final double[] tauQ;

  private SingularValueDecomposition(double[] matrix, int size, int stride, ThreadTeam threads) {
    this.threads = threads;
    this.matrix = matrix;
    this.size = size;
    this.stride = stride;
    panel = (int) Math.max(1, Math.min(MAX_PANEL, MAX_PANEL_WORK / size / size));
    diagonal = new double[size];
    superdiagonal = new double[size];
    tauQ = new double[size];
  }

  /**
   * Returns the {@code count} largest singular values with their vectors, and overwrites the
   * matrix.
   *
   * @param matrix stored by columns, which start {@code stride} elements apart. One unused column
   *     must follow them, because the bounds checks of Spark 3.5's BLAS ask for it.
   */
  static Eigenpairs leading(double[] matrix, int size, int stride, int count, ThreadTeam threads) {
    var decomposition = new SingularValueDecomposition(matrix, size, stride, threads);
    decomposition.bidiagonalise();
    double[] vectors = Arrays.copyOf(decomposition.decomposeBidiagonal(), count * size);
    decomposition.multiplyByQ(vectors, count);
    return new Eigenpairs(Arrays.copyOf(decomposition.diagonal, count), vectors);
  }

  /**
   * Refuses a matrix that is too large to decompose, and otherwise returns the work array's length.
   */
  static int checkSize(int size) {
    return InvalidInputException.checkLength(4L * size * size + 200L * size, "The decomposition");
  }

  /**
   * Reduces the matrix to B as LAPACK's dgebrd does: dlabrd reduces one panel of rows and columns,
   * and the matrices X and Y that it returns update the rest.
   */
  private void bidiagonalise() {
    double[] tauP = new double[size];
    double[] x = new double[size * (panel + 1)];
    double[] y = new double[x.length];
    for (int first = 0; first < size; first += panel) {
      Cancellation.check();
      int order = size - first;
      int width = Math.min(panel, order);
      int corner = first * stride + first;
      lapack.dlabrd(
          order,
          order,
          width,
          matrix,
          corner,
          stride,
          diagonal,
          first,
          superdiagonal,
          first,
          tauQ,
          first,
          tauP,
          first,
          x,
          0,
          size,
          y,
          0,
          size);
      update(corner, width, order - width, x, y);
    }
  }

  /**
   * Updates the square of order {@code rest} that follows a panel of this width, whose first
   * element is at {@code corner}. The threads divide its columns among them.
   */
  private void update(int corner, int width, int rest, double[] x, double[] y) {
    View below = new View(matrix, corner + width, stride);
    View restOfX = new View(x, width, size);
    threads.forEachRange(
        rest,
        UPDATED_COLUMNS,
        (from, to) -> {
          int top = corner + (width + from) * stride;
          View beside = new View(matrix, top, stride);
          View target = new View(matrix, top + width, stride);
          MatrixOps.addProduct(
              rest, to - from, width, -1, below, new View(y, width + from, size), true, target);
          MatrixOps.addProduct(rest, to - from, width, -1, restOfX, beside, false, target);
        });
  }

  /** Returns all of B's left singular vectors. */
  private double[] decomposeBidiagonal() {
    double[] work = new double[checkSize(size)];
    double[] left = new double[size * size];
    double[] right = new double[size * size];
    intW info = new intW(0);
    Cancellation.await(() ->
        lapack.dbdsdc(
            "U",
            "I",
            size,
            diagonal,
            superdiagonal,
            left,
            size,
            right,
            size,
            new double[1],
            new int[1],
            work,
            new int[8 * size],
            info));
    if (info.val != 0) {
      throw new XcclException("LAPACK's dbdsdc failed with code " + info.val + ".");
    }
    return left;
  }

  private void multiplyByQ(double[] vectors, int count) {
    // A work array this small makes LAPACK apply the reflectors one by one, and skip the cost of
    // combining them into blocks.
    double[] work = new double[panel];
    for (int first = 0; first < count; first += panel) {
      Cancellation.check();
      int width = Math.min(panel, count - first);
      lapack.dormqr(
          "L",
          "N",
          size,
          width,
          size,
          matrix,
          0,
          stride,
          tauQ,
          0,
          vectors,
          first * size,
          size,
          work,
          0,
          work.length,
          new intW(0));
    }
  }
}
