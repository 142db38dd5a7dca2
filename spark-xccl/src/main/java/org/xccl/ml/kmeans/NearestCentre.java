package org.xccl.ml.kmeans;

import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.data.BlockMultiplier;
import org.xccl.ml.data.InstanceBlock;

/**
 * Finds the nearest centre for a batch of rows at a time. A matrix product gives approximate
 * distances. Where its rounding errors could have changed which centre is nearest, exact distances
 * decide.
 */
final class NearestCentre {
  /**
   * The most rows of a rank whose search results may be cached. Unlike the blocks, such a cache is
   * on the heap and cannot spill to disk.
   */
  static final long MAX_CACHED_ROWS = Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 512);

  /** For each row of the latest search, its nearest centre. */
  final int[] centre;

  /** For each row of the latest search, its exact squared distance from that centre. */
  final double[] distance;

  /**
   * For each row of the latest search, a lower bound on its squared distance from every other
   * centre.
   */
  final double[] secondDistance;

  private final Centres centres;
  private final boolean usesProducts;
  private final BlockMultiplier multiplier;
  private final double[] products;
  private final double rounding;

  /** Without {@code usesProducts}, it computes every distance exactly, one at a time. */
  NearestCentre(Centres centres, boolean usesProducts) {
    this.centres = centres;
    this.usesProducts = usesProducts && centres.count() > 1;
    multiplier = new BlockMultiplier(centres.features(), centres.count());
    products = new double[multiplier.capacity() * centres.count()];
    centre = new int[multiplier.capacity()];
    distance = new double[multiplier.capacity()];
    secondDistance = new double[multiplier.capacity()];
    rounding = 8 * Math.ulp(1.0) * (centres.features() + 4.0);
  }

  /** The most rows of this block that one search takes. */
  int stride(InstanceBlock block) {
    return multiplier.stride(block);
  }

  /**
   * Finds the nearest centres of the rows that the first {@code count} elements of {@code rows}
   * name, which must be in ascending order.
   */
  void search(InstanceBlock block, int[] rows, int count) {
    if (usesProducts && count > 0) {
      multiplier.load(block, rows, count);
      multiplier.multiply(centres.matrix, products);
    }
    for (int i = 0; i < count; i++) {
      if (!usesProducts || !chooseByProducts(block, rows[i], i)) {
        chooseExactly(block, rows[i], i);
      }
    }
  }

  /**
   * Chooses a centre from the matrix product. Returns false if its lead over the next one could be
   * rounding error.
   */
  private boolean chooseByProducts(InstanceBlock block, int row, int i) {
    double[] lengths = centres.squaredLengths;
    int offset = i * lengths.length;
    for (int k = 0; k < lengths.length; k++) {
      products[offset + k] = lengths[k] - 2 * products[offset + k];
    }
    choose(i);
    double lead = secondDistance[i] - distance[i];
    distance[i] = centres.squaredDistance(block, row, centre[i]);
    // The rounding error grows with the squared lengths of the row and of the centres near it. Up
    // to a constant factor, none of those exceeds the sum below.
    double error = rounding * (lengths[centre[i]] + distance[i] + lead);
    secondDistance[i] = distance[i] + lead - error;
    return lead > error;
  }

  private void chooseExactly(InstanceBlock block, int row, int i) {
    Cancellation.check();
    for (int k = 0; k < centres.count(); k++) {
      products[i * centres.count() + k] = centres.squaredDistance(block, row, k);
    }
    choose(i);
  }

  /**
   * Records which centre has the lowest score for row {@code i} of the batch, that score, and the
   * second lowest.
   */
  private void choose(int i) {
    int count = centres.count();
    int best = 0;
    double lowest = Double.POSITIVE_INFINITY;
    double second = Double.POSITIVE_INFINITY;
    for (int k = 0; k < count; k++) {
      double score = products[i * count + k];
      if (score < second) {
        if (score < lowest) {
          second = lowest;
          lowest = score;
          best = k;
        } else {
          second = score;
        }
      }
    }
    centre[i] = best;
    distance[i] = lowest;
    secondDistance[i] = second;
  }
}
