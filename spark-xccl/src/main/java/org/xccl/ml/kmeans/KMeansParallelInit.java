package org.xccl.ml.kmeans;

import java.io.Serializable;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.ml.data.TrainingData;

/**
 * Chooses the first centres of k-means: at most {@code k}, and fewer if it draws fewer distinct
 * rows. Rows are drawn in proportion to their weights.
 *
 * @param rounds how many rounds of k-means|| to run (Bahmani and others, 2012), or 0 to draw the
 *     centres at random
 */
public record KMeansParallelInit(int k, int rounds, long seed, boolean cosine)
    implements Serializable {
  /**
   * A model is small if its centres have at most this many numbers. Extra candidates and extra
   * tries, which give better centres, then take almost no time.
   */
  private static final int MAX_SMALL_MODEL = 1 << 16;

  private static final int SMALL_MODEL_CANDIDATES = 48;
  private static final int SMALL_MODEL_TRIES = 6;

  /**
   * A try is one clustering of the candidates. Its time grows as the square of k, while the gain
   * from several tries shrinks, so above this k there is only one.
   */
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

  /**
   * Rounds a row to float precision. Rows with the same direction differ in their last bits after
   * being scaled to length 1, but must count as equal.
   */
  private static Vector rounded(Vector row) {
    SparseVector sparse = row.toSparse();
    double[] values = Arrays.stream(sparse.values()).map(value -> (float) value).toArray();
    return Vectors.sparse(row.size(), sparse.indices(), values);
  }

  /**
   * A collective: gives each candidate the total weight of the rows that are nearest to it. Every
   * candidate gets at least a tiny weight, so that it can still become a centre.
   */
  private static double[] weigh(
      TrainingData data, NearestCandidate nearest, List<Vector> candidates) {
    NearestCandidate.Visitor addWeight =
        (block, row, candidate, distance, sums) -> sums[candidate] += block.weight(row);
    double[] weights = nearest.sum(candidates, candidates.size(), () -> addWeight);
    double minWeight = data.weight() > 0 ? 1e-15 * data.weight() : 1;
    Arrays.setAll(weights, i -> Math.max(weights[i], minWeight));
    return weights;
  }

  /**
   * A collective: divides the tries among the ranks and their threads, and gives every rank the
   * centres of the try with the lowest cost. The earlier try wins a tie.
   */
  private double[][] best(
      TrainingData data, LocalKMeansPlusPlus candidates, int tries, SplittableRandom random) {
    Communicator comm = data.comm();
    double[] costs = new double[tries];
    double[][][] results = new double[tries][][];
    SplittableRandom[] randoms =
        Stream.generate(random::split).limit(tries).toArray(SplittableRandom[]::new);
    int[] own = IntStream.range(0, tries).filter(i -> i % comm.size() == comm.rank()).toArray();
    data.threads()
        .forEach(
            own.length,
            index -> {
              int i = own[index];
              LocalKMeansPlusPlus.Clustering clustering =
                  candidates.cluster(k, cosine, randoms[i], data.threads());
              costs[i] = clustering.cost();
              results[i] = clustering.centres();
            });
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
