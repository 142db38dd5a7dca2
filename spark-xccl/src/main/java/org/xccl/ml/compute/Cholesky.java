package org.xccl.ml.compute;

import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.lapack.LAPACK;
import java.util.Arrays;
import java.util.Optional;
import org.netlib.util.intW;
import org.xccl.ml.shim.Netlib;

/**
 * The Cholesky factorisation U'U of a symmetric positive definite matrix, where U is upper
 * triangular. It works on a panel of a few columns at a time, because a task cannot notice that it
 * has been killed during one long call of LAPACK.
 */
public final class Cholesky {
  private static final int PANEL = 32;

  /**
   * The matrix counts as singular if a squared pivot is at most this share of the original diagonal
   * element, since such a pivot is only rounding error.
   */
  private static final double SINGULAR = 1e-13;

  private final BLAS blas = Netlib.blas();
  private final LAPACK lapack = Netlib.lapack();
  private final double[] factor;
  private final int size;
  private final int stride;

  private Cholesky(double[] matrix, int size, int stride) {
    factor = matrix;
    this.size = size;
    this.stride = stride;
  }

  /**
   * Overwrites the matrix's upper triangle with U. The result is empty if the matrix is singular.
   *
   * @param matrix stored by columns, which start {@code stride} elements apart. One unused column
   *     must follow them, because the bounds checks of Spark 3.5's BLAS ask for it.
   */
  public static Optional<Cholesky> of(double[] matrix, int size, int stride) {
    Cholesky cholesky = new Cholesky(matrix, size, stride);
    for (int first = 0; first < size; first += PANEL) {
      Cancellation.check();
      if (!cholesky.factorise(first, Math.min(PANEL, size - first))) {
        return Optional.empty();
      }
    }
    return Optional.of(cholesky);
  }

  /**
   * Computes these columns of U from the earlier ones. Returns false if the matrix proves singular.
   */
  private boolean factorise(int first, int width) {
    int top = first * stride;
    int corner = top + first;
    double[] diagonal = new double[width];
    Arrays.setAll(diagonal, j -> factor[corner + j * (stride + 1)]);
    if (first > 0) {
      blas.dtrsm("L", "U", "T", "N", first, width, 1, factor, 0, stride, factor, top, stride);
      blas.dsyrk("U", "T", width, first, -1, factor, top, stride, 1, factor, corner, stride);
    }
    intW info = new intW(0);
    lapack.dpotrf("U", width, factor, corner, stride, info);
    boolean regular = info.val == 0;
    for (int j = 0; j < width && regular; j++) {
      regular = VectorOps.square(factor[corner + j * (stride + 1)]) > SINGULAR * diagonal[j];
    }
    return regular;
  }

  /** Multiplies a vector by the matrix's inverse, in place. */
  public void solve(double[] vector) {
    lapack.dpotrs("U", size, 1, factor, stride, vector, size, new intW(0));
  }

  /**
   * Returns the diagonal of the matrix's inverse. Its element j is the squared length of the x that
   * solves U'x = e(j), where e(j) is the j-th unit vector. The first j elements of that x are 0, so
   * they are not computed.
   */
  public double[] inverseDiagonal(ThreadTeam threads) {
    double[] diagonal = new double[size];
    threads.forEachRange(
        size,
        PANEL,
        (first, end) -> {
          Cancellation.check();
          int rest = size - first;
          int width = end - first;
          double[] panel = new double[PANEL * rest];
          for (int j = 0; j < width; j++) {
            panel[j * rest + j] = 1;
          }
          int corner = first * stride + first;
          blas.dtrsm("L", "U", "T", "N", rest, width, 1, factor, corner, stride, panel, 0, rest);
          for (int j = 0; j < width; j++) {
            diagonal[first + j] = VectorOps.dot(panel, j * rest, panel, j * rest, rest);
          }
        });
    return diagonal;
  }
}
