package org.xccl.ml.compute;

import java.util.function.UnaryOperator;

/**
 * One rank's blocks, with what a {@link BlockPass} needs to divide them among its threads.
 *
 * @param stored gives the same blocks in the same order each time, perhaps from disk
 * @param sizes the {@link Block#size} of each of them
 * @param view turns a stored block into the one that a pass sees, on the thread that will read it
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record RankBlocks<B extends Block>(
    ThreadTeam threads, Iterable<B> stored, long[] sizes, UnaryOperator<B> view) {

  public RankBlocks(ThreadTeam threads, Iterable<B> stored, long[] sizes) {
    this(threads, stored, sizes, UnaryOperator.identity());
  }

  /** The same blocks, each changed whenever a pass reads it. Its rows must keep their places. */
  public RankBlocks<B> map(UnaryOperator<B> change) {
    return new RankBlocks<>(threads, stored, sizes, block -> change.apply(view.apply(block)));
  }
}
