package org.xccl.ml.kmeans;

import java.util.List;
import org.apache.spark.ml.linalg.Vector;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;

/**
 * Tracks the nearest candidate of each of this rank's rows, while the rounds of k-means|| add
 * candidates. Each row's nearest is cached, so that a round searches only the new candidates, and
 * the work does not grow as the square of the number of rounds. A rank with too many rows to cache
 * searches all the candidates in every round.
 */
final class NearestCandidate {
  private final Iterable<InstanceBlock> blocks;
  private final boolean caches;
  private final int[] candidate;
  private final double[] distance;

  /** How many of the candidates the cached results have taken into account. */
  private int searched;

  /** During a pass, the current row's index among all of this rank's rows. */
  private int rankRow;

  NearestCandidate(TrainingData data) {
    blocks = data.blocks();
    caches = data.ownRows() <= NearestCentre.MAX_CACHED_ROWS;
    candidate = new int[caches ? (int) data.ownRows() : 0];
    distance = new double[candidate.length];
  }

  /**
   * Gives the visitor every row with its nearest candidate. The list must begin with the candidates
   * of the previous call.
   */
  void forEach(List<Vector> candidates, NearestCentre.Visitor visitor) {
    if (!caches) {
      among(candidates).forEach(blocks, visitor);
      return;
    }
    // A search needs at least one candidate, so if there are no new ones, the last is searched
    // again.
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
