package org.xccl.ml.pca;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import org.xccl.XcclException;
import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.compute.Segments;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.compute.VectorOps;

/**
 * The leading eigenpairs of a matrix that is known only by its products, by Lanczos's method with
 * thick restarts (Wu and Simon, 2000). The basis is kept fully orthogonal.
 */
final class Lanczos {
  private static final double TOLERANCE = 1e-10;
  private static final int MAX_RESTARTS = 1000;

  /** Is called after each restart. */
  interface Listener {
    /**
     * The sum of the {@code leading} vectors is a good start for another run, so it can serve as a
     * checkpoint.
     */
    void restarted(int restarts, double residual, double[][] leading);
  }

  private final ThreadTeam threads;
  private final int count;
  private final int size;
  private final BiConsumer<double[], double[]> multiply;
  private final SplittableRandom random;

  /**
   * The {@code size} orthonormal vectors of the basis, and then the direction of the residual,
   * which is the part of the last product that lies outside the basis.
   */
  private final double[][] basis;

  /**
   * The matrix projected onto the basis, followed by the unused column that {@link
   * SingularValueDecomposition#leading} needs.
   */
  private final double[] projected;

  private Lanczos(
      int dimension,
      int count,
      BiConsumer<double[], double[]> multiply,
      SplittableRandom random,
      ThreadTeam threads) {
    this.threads = threads;
    this.count = count;
    this.random = random;
    this.multiply = multiply;
    size = Math.min(dimension - 1, Math.max(2 * count, count + 20));
    SingularValueDecomposition.checkSize(size);
    basis = new double[size + 1][dimension];
    projected = new double[size * (size + 1)];
  }

  /**
   * Returns the {@code count} largest eigenpairs. One run of the method finds a repeated eigenvalue
   * only once. So further runs search the space orthogonal to the pairs found, until it has no
   * eigenvalue larger than the smallest of them.
   *
   * @param multiply sets its second argument to the matrix times its first
   * @param start the first vector of the basis, or all zeros to have a random one
   */
  static Eigenpairs leading(
      int count,
      ThreadTeam threads,
      BiConsumer<double[], double[]> multiply,
      double[] start,
      Listener listener) {
    SplittableRandom random = new SplittableRandom(1);
    Eigenpairs found =
        new Lanczos(start.length, count, multiply, random, threads).solve(start, 0, listener);
    double largest = found.values()[0];
    BiConsumer<double[], double[]> rest =
        (vector, product) -> {
          double[] outside = vector.clone();
          found.removeFrom(outside);
          multiply.accept(outside, product);
          found.removeFrom(product);
        };
    while (true) {
      Eigenpairs next =
          new Lanczos(start.length, 1, rest, random, threads)
              .solve(new double[start.length], largest, (restarts, residual, leading) -> {});
      if (next.least() <= found.least() + TOLERANCE * largest) {
        return found;
      }
      found.insert(next);
    }
  }

  /**
   * Restarts until the residuals are within the tolerance, which is relative to the largest
   * eigenvalue, or to {@code scale} if that is larger.
   */
  private Eigenpairs solve(double[] start, double scale, Listener listener) {
    System.arraycopy(start, 0, basis[0], 0, start.length);
    if (!VectorOps.normalise(basis[0], start.length)) {
      randomise(0);
    }
    int keep = (count + size) / 2;
    for (int restarts = 0; restarts < MAX_RESTARTS; restarts++) {
      double residualNorm = 0;
      for (int j = restarts == 0 ? 0 : keep; j < size; j++) {
        residualNorm = extend(j);
      }
      Eigenpairs ritz = SingularValueDecomposition.leading(projected, size, size, keep, threads);
      double residual = 0;
      for (int i = 0; i < count; i++) {
        residual = Math.max(residual, Math.abs(residualNorm * ritz.vectors()[i * size + size - 1]));
      }
      restart(ritz);
      if (residual <= TOLERANCE * Math.max(scale, ritz.values()[0])) {
        double[] vectors = new double[count * start.length];
        for (int i = 0; i < count; i++) {
          System.arraycopy(basis[i], 0, vectors, i * start.length, start.length);
        }
        return new Eigenpairs(Arrays.copyOf(ritz.values(), count), vectors);
      }
      listener.restarted(restarts + 1, residual / ritz.values()[0], Arrays.copyOf(basis, count));
    }
    throw new XcclException(
        "The principal components did not converge in " + MAX_RESTARTS + " restarts.");
  }

  /**
   * Multiplies basis vector j by the matrix, and makes the part of the product that is orthogonal
   * to the basis into vector j + 1. Returns that part's length.
   */
  private double extend(int j) {
    double[] next = basis[j + 1];
    multiply.accept(basis[j], next);
    double whole = Math.sqrt(VectorOps.dot(next, next));
    double[] projections = orthogonalise(j + 1);
    for (int i = 0; i <= j; i++) {
      projected[j * size + i] = projections[i];
      projected[i * size + j] = projections[i];
    }
    double length = Math.sqrt(VectorOps.dot(next, next));
    if (length <= 1e-12 * whole) {
      randomise(j + 1);
      return 0;
    }
    VectorOps.scale(next, 1 / length);
    return length;
  }

  /**
   * Makes vector j orthogonal to the earlier ones, and returns its projections onto them. It takes
   * two rounds, since the first leaves rounding errors.
   */
  private double[] orthogonalise(int j) {
    double[] projections = new double[j];
    double[] vector = basis[j];
    Segments segments = new Segments(threads, vector.length);
    for (int round = 0; round < 2; round++) {
      for (int i = 0; i < j; i++) {
        Cancellation.check();
        double[] earlier = basis[i];
        double projection =
            segments.sum((from, to) -> VectorOps.dot(earlier, from, vector, from, to - from));
        segments.forEach((from, to) -> VectorOps.addTo(vector, -projection, earlier, from, to));
        projections[i] += projection;
      }
    }
    return projections;
  }

  private void randomise(int j) {
    Arrays.setAll(basis[j], i -> random.nextDouble(-1, 1));
    orthogonalise(j);
    VectorOps.normalise(basis[j], basis[j].length);
  }

  /**
   * Replaces the first vectors of the basis with the Ritz vectors, which are the best estimates of
   * the eigenvectors so far.
   */
  private void restart(Eigenpairs ritz) {
    int keep = ritz.values().length;
    new Segments(threads, basis[0].length)
        .forEach((from, to) -> {
          double[] old = new double[size];
          for (int at = from; at < to; at++) {
            Cancellation.check();
            for (int j = 0; j < size; j++) {
              old[j] = basis[j][at];
            }
            for (int i = 0; i < keep; i++) {
              basis[i][at] = VectorOps.dot(ritz.vectors(), i * size, old, 0, size);
            }
          }
        });
    System.arraycopy(basis[size], 0, basis[keep], 0, basis[keep].length);
    Arrays.fill(projected, 0);
    for (int i = 0; i < keep; i++) {
      projected[i * size + i] = ritz.values()[i];
    }
  }
}
