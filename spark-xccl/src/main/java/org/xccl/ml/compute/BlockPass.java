package org.xccl.ml.compute;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pass over one rank's blocks that adds up an array of sums, on all the rank's threads.
 *
 * <p>The bits of a floating-point sum depend on its order, so that order is fixed. Each chunk of
 * the {@link ChunkPlan} is summed from zero by whichever thread is free, and the chunks' sums are
 * merged in the order of the chunks. One thread takes the same steps as many.
 */
public final class BlockPass<B extends Block> {
  /**
   * Adds blocks to partial sums. One thread uses it at a time, so it may keep scratch arrays. It
   * serves for any number of chunks, and what it adds must not depend on which ones it saw before.
   */
  public interface Aggregator<B> {
    /**
     * Adds one block's part to {@code sums}, which may have unused elements at its end.
     *
     * @param rowsBefore how many rows the rank's earlier blocks have, with which an algorithm can
     *     index the state that it keeps for each row
     */
    void add(B block, long rowsBefore, double[] sums);

    /**
     * Is called after a chunk's last block, to add whatever has been held back and forget it.
     * Returns the chunk's part of one further sum that has no place in the array, such as a loss.
     */
    default double finish(double[] sums) {
      return 0;
    }
  }

  /** Unused elements after partial sums, so that two threads' sums never share a cache line. */
  private static final int PADDING = 16;

  /**
   * How many numbers further threads may hold in chunks and partial sums: an eighth of the heap.
   */
  private static final long HEAP_BUDGET = Runtime.getRuntime().maxMemory() / 8 / Double.BYTES;

  private final RankBlocks<B> blocks;
  private final int length;
  private final Supplier<Aggregator<B>> newAggregator;
  private final ChunkPlan plan;
  private final int threads;

  /**
   * The most chunks that may be begun and not yet merged. With more of them than threads, a thread
   * can go on while an earlier chunk is still being summed.
   */
  private final int window;

  // Both are kept from run to run, and the arrays are all zeros.
  private final Deque<Aggregator<B>> idleAggregators = new ArrayDeque<>();
  private final Deque<double[]> idleArrays = new ArrayDeque<>();

  /**
   * Makes a pass that can be run many times.
   *
   * @param length how many sums there are
   * @param cost roughly how many multiplications the pass makes for each stored number
   * @param aggregators is called for each thread, by one at a time. An aggregator that has state
   *     must be a new one each time.
   */
  public BlockPass(
      RankBlocks<B> blocks, int length, double cost, Supplier<Aggregator<B>> aggregators) {
    this.blocks = blocks;
    this.length = length;
    newAggregator = aggregators;
    plan = ChunkPlan.of(blocks.sizes(), length, cost);
    long affordable = 1 + HEAP_BUDGET / (length + plan.largest() + 1);
    threads = (int) Math.min(affordable, Math.min(blocks.threads().size(), plan.blocks().length));
    window = (int) Math.min(affordable, 2L * threads);
  }

  /**
   * Reads every block once, and leaves this rank's totals in {@code sums}, which must be all zeros.
   * Returns the total of what {@link Aggregator#finish} returned.
   */
  public double run(double[] sums) {
    Run run = new Run(sums);
    blocks.threads().forEach(threads, unused -> run.takePart());
    return run.total;
  }

  private static final class Chunk<B> {
    final int index;
    final long rowsBefore;
    final List<B> blocks = new ArrayList<>();
    double[] sums = {};
    double total;

    Chunk(int index, long rowsBefore) {
      this.index = index;
      this.rowsBefore = rowsBefore;
    }
  }

  /** The state of one run. The lock guards it, and the idle aggregators and arrays. */
  private final class Run {
    private final Lock lock = new ReentrantLock();
    private final Condition progress = lock.newCondition();
    private final Iterator<B> unread = blocks.stored().iterator();
    private final Map<Integer, Chunk<B>> unmerged = new HashMap<>();
    private final double[] sums;
    private double total;
    private long rowsRead;
    private int begun;
    private int merged;
    private volatile boolean failed;

    Run(double[] sums) {
      this.sums = sums;
    }

    void takePart() {
      try {
        Aggregator<B> aggregator =
            locked(() -> idleAggregators.isEmpty() ? newAggregator.get() : idleAggregators.pop());
        for (Chunk<B> chunk = locked(this::read); chunk != null; chunk = locked(this::read)) {
          sum(chunk, aggregator);
          mergeInOrder(chunk);
        }
        locked(() -> idleAggregators.add(aggregator));
      } catch (Throwable e) {
        failed = true;
        locked(this::wakeAll);
        throw e;
      }
    }

    /** Returns the next chunk, or null if there is none or another thread has failed. */
    private @Nullable Chunk<B> read() {
      while (!failed && begun < plan.blocks().length && begun - merged >= window) {
        progress.awaitUninterruptibly();
      }
      if (failed || begun == plan.blocks().length) {
        return null;
      }
      Chunk<B> chunk = new Chunk<>(begun++, rowsRead);
      // If reading throws, no other thread may go on with the iterator.
      try {
        while (chunk.blocks.size() < plan.blocks()[chunk.index]) {
          B block = unread.next();
          chunk.blocks.add(block);
          rowsRead += block.rows();
        }
        // Spark releases a stored partition only when a reader finds its end.
        if (begun == plan.blocks().length && unread.hasNext()) {
          throw new IllegalStateException("The rank has more blocks than it had before.");
        }
      } catch (Throwable e) {
        failed = true;
        throw e;
      }
      return chunk;
    }

    private void sum(Chunk<B> chunk, Aggregator<B> aggregator) {
      double[] partial = chunk.index == 0 ? sums : locked(idleArrays::poll);
      chunk.sums = partial == null ? new double[length + PADDING] : partial;
      long rowsBefore = chunk.rowsBefore;
      for (B block : chunk.blocks) {
        if (failed) {
          break;
        }
        Cancellation.check();
        aggregator.add(blocks.view().apply(block), rowsBefore, chunk.sums);
        rowsBefore += block.rows();
      }
      chunk.blocks.clear();
      chunk.total = aggregator.finish(chunk.sums);
    }

    /**
     * Leaves a chunk to be merged, and merges any whose turn has come. Only the thread that removes
     * the next chunk can advance {@code merged}, so it adds to the totals without the lock.
     */
    private void mergeInOrder(Chunk<B> summed) {
      Chunk<B> next =
          locked(() -> {
            unmerged.put(summed.index, summed);
            return unmerged.remove(merged);
          });
      while (next != null) {
        Chunk<B> chunk = next;
        total += chunk.total;
        if (chunk.index > 0) {
          moveToTotals(chunk.sums);
        }
        next =
            locked(() -> {
              if (chunk.index > 0) {
                idleArrays.push(chunk.sums);
              }
              wakeAll();
              return unmerged.remove(++merged);
            });
      }
    }

    private void moveToTotals(double[] partial) {
      for (int i = 0; i < length; i++) {
        sums[i] += partial[i];
        partial[i] = 0;
      }
    }

    private boolean wakeAll() {
      progress.signalAll();
      return true;
    }

    private <T extends @Nullable Object> T locked(Supplier<T> action) {
      lock.lock();
      try {
        return action.get();
      } finally {
        lock.unlock();
      }
    }
  }
}
