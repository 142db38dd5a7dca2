package org.xccl.mesh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.xccl.memory.Allocation;
import org.xccl.memory.SharedFile;

/**
 * The rings among the ranks of one host. Each rank owns one file with the rings that it writes:
 *
 * <pre>
 * | calls to next | data to next | calls to next + 1 | data to next + 1 | …
 * </pre>
 *
 * The data ring to the next rank, which the ring and chain algorithms use, always has full size.
 * The others divide a fixed budget, so a host's total grows with its rank count and not with the
 * square.
 */
final class Segments {
  private static final int CALL_CAPACITY = 64;
  private static final int FULL_CAPACITY = 32 << 10;
  private static final int LEAST_CAPACITY = 1 << 10;
  private static final int BUDGET = 1 << 20;

  private final int ranks;
  private final int me;
  private final @Nullable Allocation[] files;

  Segments(int ranks, int me) {
    this.ranks = ranks;
    this.me = me;
    this.files = new Allocation[ranks];
  }

  /** Makes this rank's file. A peer may still be reading it when this rank has finished. */
  SharedFile.Handle create() throws IOException {
    Allocation file = Allocation.shared(offset(ranks));
    files[me] = file;
    SharedFile shared = requireNonNull(file.memory().sharedFile());
    shared.outliveClose();
    return shared.handle();
  }

  void attach(int index, SharedFile.Handle handle) throws IOException {
    if (index != me) {
      files[index] = Allocation.attach(handle);
    }
  }

  ShmLink link(int index, int peer, Hello.Lane lane, PeerMemory peerMemory, Lifeline lifeline) {
    return new ShmLink(peer, ring(me, index, lane), ring(index, me, lane), peerMemory, lifeline);
  }

  private Ring ring(int writer, int reader, Hello.Lane lane) {
    int distance = Math.floorMod(reader - writer, ranks);
    boolean data = lane == Hello.Lane.DATA;
    int capacity = data ? dataCapacity(distance) : CALL_CAPACITY;
    long at = offset(distance) + (data ? Ring.bytesFor(CALL_CAPACITY) : 0);
    return new Ring(
        requireNonNull(files[writer]).memory().slice(at, Ring.bytesFor(capacity)), capacity);
  }

  private long offset(int distance) {
    return IntStream.range(1, distance)
        .mapToLong(d -> Ring.bytesFor(CALL_CAPACITY) + Ring.bytesFor(dataCapacity(d)))
        .sum();
  }

  private int dataCapacity(int distance) {
    int fair = Integer.highestOneBit(BUDGET / Ring.SLOTS / ranks);
    return distance == 1 ? FULL_CAPACITY : Math.max(LEAST_CAPACITY, Math.min(FULL_CAPACITY, fair));
  }

  void close() {
    Arrays.stream(files).filter(Objects::nonNull).forEach(Allocation::close);
  }
}
