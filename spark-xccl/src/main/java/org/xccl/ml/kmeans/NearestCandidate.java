package org.xccl.ml.kmeans;

import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;
import java.util.List;
import org.apache.spark.ml.linalg.Vector;

/**
 * Each of a rank's rows' nearest candidate, while the rounds of k-means|| add candidates. A row
 * remembers its nearest, so that a round searches only the new ones, and the work does not grow as
 * the square of the number of rounds. A rank with too many rows for that searches all each time.
 */
final class NearestCandidate {
  private final Iterable<InstanceBlock> blocks;
  private final boolean caches;
  private final int[] candidate;
  private final double[] distance;

  /** How many candidates the rows' remembered values cover. */
  private int searched;

  /** In a pass, the current row's place among the rank's rows. */
  private int rankRow;

  NearestCandidate(TrainingData data) {
    blocks = data.blocks();
    caches = data.ownRows() <= NearestCentre.MAX_CACHED_ROWS;
    candidate = new int[caches ? (int) data.ownRows() : 0];
    distance = new double[candidate.length];
  }

  /** Visits every row. The candidates must begin with those of the previous call. */
  void forEach(List<Vector> candidates, NearestCentre.Visitor visitor) {
    if (!caches) {
      among(candidates).forEach(blocks, visitor);
      return;
    }
    // A search needs a candidate, so without new ones it takes the last one again.
    int first = Math.min(searched, candidates.size() - 1);
    rankRow = 0;
    among(candidates.subList(first, candidates.size()))
        .forEach(
            blocks,
            (block, row, found, squaredDistance) -> {
              if (searched == 0 || squaredDistance < distance[rankRow]) {
                candidate[rankRow] = first + found;
                distance[rankRow] = squaredDistance;
              }
              visitor.visit(block, row, candidate[rankRow], distance[rankRow]);
              rankRow++;
            });
    searched = candidates.size();
  }

  private static NearestCentre among(List<Vector> candidates) {
    Centres.checkSize(candidates.size(), candidates.get(0).size());
    return new NearestCentre(new Centres(LocalKMeansPlusPlus.toArrays(candidates)), true);
  }
}
