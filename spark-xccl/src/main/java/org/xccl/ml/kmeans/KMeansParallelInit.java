package org.xccl.ml.kmeans;

import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.ml.data.TrainingData;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;




/**
 * Chooses the first centres of k-means: at most {@code k}, and fewer if it draws fewer distinct
 * rows. Rows are drawn by their weights.
 *
 * @param rounds of k-means|| (Bahmani and others, 2012), or 0 for a single draw
 */
 public record KMeansParallelInit(int k, int rounds, long seed, boolean cosine) implements Serializable {
  /** While centres have at most this many numbers, more care costs next to nothing. */
  private static final int MAX_SMALL_MODEL = 1 << 16;

  private static final int SMALL_MODEL_CANDIDATES = 48;
  private static final int SMALL_MODEL_TRIES = 6;

  /** A try costs the square of the number of centres, and matters less the more there are. */
  private static final int MAX_K_FOR_SEVERAL_TRIES = 256;

  /** A collective. Every rank gets the same centres. */
  double[][] choose(TrainingData data) {
    SplittableRandom random = new SplittableRandom(seed);
    List<Vector> drawn =
        distinct(
            new DistributedSampler(data, random.nextLong()).byWeight(rounds == 0 ? k : 1).stream());
    boolean small = (long) Math.max(k, SMALL_MODEL_CANDIDATES) * data.features() <= MAX_SMALL_MODEL;
    double expected = Math.max(2.0 * k, small ? SMALL_MODEL_CANDIDATES : 0);
    NearestCandidate nearest = new NearestCandidate(data);
    for (int round = 0; round < rounds; round++) {
      List<Vector> more =
          new DistributedSampler(data, random.nextLong()).byDistance(nearest, drawn, expected);
      drawn = distinct(Stream.concat(drawn.stream(), more.stream()));
    }
    if (drawn.size() <= k) {
      return LocalKMeansPlusPlus.toArrays(drawn);
    }
    LocalKMeansPlusPlus candidates = new LocalKMeansPlusPlus(drawn, weigh(data, nearest, drawn));
    return best(
        data, candidates, small && k <= MAX_K_FOR_SEVERAL_TRIES ? SMALL_MODEL_TRIES : 1, random);
  }

  private List<Vector> distinct(Stream<Vector> rows) {
    Set<Vector> seen = new HashSet<>();
    return rows.filter(row -> seen.add(cosine ? rounded(row) : row)).toList();
  }

  /** Rows of one direction differ in their last bits once they have been given length 1. */
  private static Vector rounded(Vector row) {
    SparseVector sparse = row.toSparse();
    double[] values = Arrays.stream(sparse.values()).map(value -> (float) value).toArray();
    return Vectors.sparse(row.size(), sparse.indices(), values);
  }

  /** A candidate that stands for no weight gets a trace, so that it can still be a centre. */
  private static double[] weigh(
      TrainingData data, NearestCandidate nearest, List<Vector> candidates) {
    double[] weights = new double[candidates.size()];
    nearest.forEach(
        candidates, (block, row, centre, distance) -> weights[centre] += block.weight(row));
    data.comm().allReduce(weights, ReduceOp.SUM);
    double minWeight = data.weight() > 0 ? 1e-15 * data.weight() : 1;
    Arrays.setAll(weights, i -> Math.max(weights[i], minWeight));
    return weights;
  }

  /** Deals the tries to the ranks, and gives them all the result of the first that costs least. */
  private double[][] best(
      TrainingData data, LocalKMeansPlusPlus candidates, int tries, SplittableRandom random) {
    Communicator comm = data.comm();
    double[] costs = new double[tries];
    double[][][] results = new double[tries][][];
    for (int i = 0; i < tries; i++) {
      SplittableRandom own = random.split();
      if (i % comm.size() == comm.rank()) {
        LocalKMeansPlusPlus.Clustering clustering = candidates.cluster(k, cosine, own);
        costs[i] = clustering.cost();
        results[i] = clustering.centres();
      }
    }
    comm.allReduce(costs, ReduceOp.SUM);
    int best = 0;
    for (int i = 1; i < tries; i++) {
      best = costs[i] < costs[best] ? i : best;
    }
    int owner = best % comm.size();
    double[][] centres = owner == comm.rank() ? results[best] : new double[k][data.features()];
    for (double[] centre : centres) {
      comm.broadcast(XcclBuffer.of(centre), owner);
    }
    return centres;
  }
}
