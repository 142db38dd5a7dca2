package org.xccl.ml.kmeans;

import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.ml.linalg.Vector;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;

/**
 * Tracks the nearest candidate of each of this rank's rows, while the rounds of k-means|| add
 * candidates. Each row's nearest is cached, so that a round searches only the new candidates, and
 * the work does not grow as the square of the number of rounds. A rank with too many rows to cache
 * searches all the candidates in every round.
 */
final class NearestCandidate {
  /** Is given rows with their nearest candidates, and adds to a pass's partial sums. */
  interface Visitor {
    void visit(InstanceBlock block, int row, int candidate, double squaredDistance, double[] sums);
  }

  private final TrainingData data;
  private final boolean caches;
  private final int[] candidate;
  private final double[] distance;

  /** How many of the candidates the cached results have taken into account. */
  private int searched;

  NearestCandidate(TrainingData data) {
    this.data = data;
    caches = data.ownRows() <= NearestCentre.MAX_CACHED_ROWS;
    candidate = new int[caches ? (int) data.ownRows() : 0];
    distance = new double[candidate.length];
  }

  /**
   * A collective: gives every row with its nearest candidate to a visitor, and returns the {@code
   * length} sums over all ranks. The list must begin with the candidates of the previous call.
   *
   * @param visitors gives each thread its visitor
   */
  double[] sum(List<Vector> candidates, int length, Supplier<Visitor> visitors) {
    // A search needs at least one candidate, so if there are no new ones, the last is searched
    // again.
    int first = caches ? Math.min(searched, candidates.size() - 1) : 0;
    List<Vector> added = candidates.subList(first, candidates.size());
    Centres.checkSize(added.size(), data.features());
    Centres centres = new Centres(LocalKMeansPlusPlus.toArrays(added));
    double[] sums =
        data.sum(length, centres.passCost(), () -> new Search(centres, first, visitors.get()));
    searched = candidates.size();
    return sums;
  }

  /** Searches the candidates from {@code firstCandidate} on, a batch of rows at a time. */
  private final class Search implements BlockPass.Aggregator<InstanceBlock> {
    private final NearestCentre nearest;
    private final int firstCandidate;
    private final Visitor visitor;
    private final int[] rows;

    Search(Centres centres, int firstCandidate, Visitor visitor) {
      nearest = new NearestCentre(centres, true);
      this.firstCandidate = firstCandidate;
      this.visitor = visitor;
      rows = new int[nearest.centre.length];
    }

    @Override
    public void add(InstanceBlock block, long rowsBefore, double[] sums) {
      int stride = nearest.stride(block);
      for (int first = 0; first < block.rows; first += stride) {
        int count = Math.min(stride, block.rows - first);
        for (int i = 0; i < count; i++) {
          rows[i] = first + i;
        }
        nearest.search(block, rows, count);
        for (int i = 0; i < count; i++) {
          int found = firstCandidate + nearest.centre[i];
          double squaredDistance = nearest.distance[i];
          if (caches) {
            int rankRow = (int) rowsBefore + rows[i];
            if (searched == 0 || squaredDistance < distance[rankRow]) {
              candidate[rankRow] = found;
              distance[rankRow] = squaredDistance;
            }
            found = candidate[rankRow];
            squaredDistance = distance[rankRow];
          }
          visitor.visit(block, rows[i], found, squaredDistance, sums);
        }
      }
    }
  }
}
