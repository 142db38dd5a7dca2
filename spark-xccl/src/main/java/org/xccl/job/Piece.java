package org.xccl.job;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.StreamSupport;

/**
 * What is dealt to a rank: a stored partition, or some of its rows.
 *
 * @param id the same whenever the same input is cut for the same rank count
 * @param to past the last row. A partition's last piece has no end, so a stale count loses no row
 */
record Piece(int id, StoredInput.Block block, long from, long to, long weight) {
  static final long NO_END = Long.MAX_VALUE;

  /** Cutting costs a copy, so it is left until a share would be this many times a fair one. */
  private static final double TOLERANCE = 1.1;

  private static final int PIECES_IN_A_SHARE = 8;

  static List<Piece> whole(List<StoredInput.Block> blocks) {
    return blocks.stream()
        .map(block -> new Piece(block.partition(), block, 0, NO_END, block.weight()))
        .toList();
  }

  /** Cuts the partitions, if they are too few or too unequal to make even shares whole. */
  static List<Piece> forEvenShares(List<StoredInput.Block> blocks, int ranks) {
    double fair = (double) blocks.stream().mapToLong(StoredInput.Block::weight).sum() / ranks;
    PriorityQueue<Long> loads = new PriorityQueue<>(Collections.nCopies(ranks, 0L));
    blocks.stream()
        .map(StoredInput.Block::weight)
        .sorted(Comparator.reverseOrder())
        .forEach(weight -> loads.add(loads.remove() + weight));
    if (Collections.max(loads) <= Math.ceil(fair * TOLERANCE)) {
      return whole(blocks);
    }
    List<Piece> pieces = new ArrayList<>();
    int nextId = -1;
    for (StoredInput.Block block : blocks) {
      long rows = block.weight();
      long count = Math.max(1, Math.min(rows, (long) Math.ceil(rows * PIECES_IN_A_SHARE / fair)));
      for (long i = 0, from = 0; i < count; i++) {
        long weight = rows / count + (i < rows % count ? 1 : 0);
        pieces.add(
            new Piece(
                i == 0 ? block.partition() : nextId--,
                block,
                from,
                i == count - 1 ? NO_END : from + weight,
                weight));
        from += weight;
      }
    }
    return pieces;
  }

  int partition() {
    return block.partition();
  }

  /** Whether these pieces of one partition, in order, are all of it. */
  static boolean coverAll(List<Piece> pieces) {
    long next = 0;
    for (Piece piece : pieces) {
      if (piece.from != next) {
        return false;
      }
      next = piece.to;
    }
    return next == NO_END;
  }

  /** The rows of one partition that lie in these pieces of it. */
  static <T> Iterator<T> select(List<Piece> pieces, Iterator<T> rows) {
    long[] index = {-1};
    return StreamSupport.stream(
            Spliterators.spliteratorUnknownSize(rows, Spliterator.ORDERED), false)
        .filter(
            row -> {
              long at = ++index[0];
              return pieces.stream().anyMatch(piece -> piece.from <= at && at < piece.to);
            })
        .iterator();
  }
}
