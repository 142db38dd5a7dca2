package org.xccl.plugin;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.spi.Transfer;

/**
 * Moves host data through the device in chunks, with a fixed amount of pinned and device memory.
 * Java copies arrays to and from the pinned memory, so none is ever pinned itself.
 *
 * <p>A chunk has five stages, and at each step five chunks are each in a different stage:
 *
 * <pre>
 * fill            upload           work         download         drain
 * host → pinned   pinned → device  collective   device → pinned  pinned → host
 * </pre>
 */
final class StagingPipeline {
  static final long CHUNK_BYTES = 4 << 20;

  private static final int STAGES = 5;

  /** One core cannot copy as fast as the bus, so a copy is spread over cores in parts this long. */
  private static final long PART_BYTES = 512 << 10;

  /** What one chunk does, in terms of the slot that it is given. */
  final class Chunk {
    private final int slot;
    private final List<Transfer.Local> fills = new ArrayList<>();
    private final List<Transfer.Local> uploads = new ArrayList<>();
    private final List<Transfer.Local> downloads = new ArrayList<>();
    private final List<Transfer.Local> drains = new ArrayList<>();
    private List<TableCall> work = List.of();

    private Chunk(int slot) {
      this.slot = slot;
    }

    /** Device memory of this chunk's own. */
    Memory space(long at, long bytes) {
      return slot(spaces, slot, device::allocate).slice(at, bytes);
    }

    /** Copies before the work. Host data passes through the pinned memory at {@code at}. */
    void bringIn(Memory from, Memory to, long at) {
      uploads.add(new Transfer.Local(device.needsPinning(from) ? pin(from, at, true) : from, to));
    }

    /** Copies after the work. */
    void takeOut(Memory from, Memory to, long at) {
      downloads.add(new Transfer.Local(from, device.needsPinning(to) ? pin(to, at, false) : to));
    }

    private Memory pin(Memory host, long at, boolean inbound) {
      Memory bounce = slot(pinned, slot, device::allocatePinned).slice(at, host.bytes());
      for (long done = 0; done < host.bytes(); done += PART_BYTES) {
        long bytes = Math.min(PART_BYTES, host.bytes() - done);
        if (inbound) {
          fills.add(new Transfer.Local(host.slice(done, bytes), bounce.slice(done, bytes)));
        } else {
          drains.add(new Transfer.Local(bounce.slice(done, bytes), host.slice(done, bytes)));
        }
      }
      return bounce;
    }

    void work(List<TableCall> calls) {
      work = calls;
    }
  }

  private final Device device;
  private final NativeComm comm;
  private final StreamTracker tracker;
  private final DeviceAllocator allocator;
  private final @Nullable Allocation[] pinned = new Allocation[STAGES];
  private final @Nullable Allocation[] spaces = new Allocation[STAGES];
  private long @Nullable [] copyStreams;

  StagingPipeline(
      Device device, NativeComm comm, StreamTracker tracker, DeviceAllocator allocator) {
    this.device = device;
    this.comm = comm;
    this.tracker = tracker;
    this.allocator = allocator;
  }

  /** Runs chunks after the stream's earlier work, and returns when all are done. */
  void run(long chunks, long stream, ObjLongConsumer<Chunk> plan) {
    if (chunks > 1 || !device.hasMemory()) {
      overlap(chunks, stream, plan);
    } else if (chunks == 1) {
      Chunk only = new Chunk(0);
      plan.accept(only, 0);
      copyOnHost(only.fills);
      queue(only.uploads, stream);
      comm.queue(only.work);
      queue(only.downloads, stream);
      comm.await(stream);
      copyOnHost(only.drains);
    }
  }

  private void overlap(long chunks, long stream, ObjLongConsumer<Chunk> plan) {
    if (copyStreams == null) {
      copyStreams = new long[] {tracker.newStream(), tracker.newStream()};
    }
    long up = copyStreams[0];
    long down = copyStreams[1];
    comm.await(stream);
    Chunk[] stage = new Chunk[STAGES];
    Arrays.fill(stage, new Chunk(0));
    for (long step = 0; step < chunks + STAGES - 1; step++) {
      System.arraycopy(stage, 0, stage, 1, STAGES - 1);
      stage[0] = new Chunk((int) (step % STAGES));
      if (step < chunks) {
        plan.accept(stage[0], step);
      }
      queue(stage[1].uploads, up);
      queue(stage[3].downloads, down);
      comm.queue(stage[2].work);
      stage[0].fills.addAll(stage[4].drains);
      copyOnHost(stage[0].fills);
      comm.await(up);
      comm.await(down);
      comm.await(stream);
    }
  }

  /**
   * Makes any copies with device memory on at least one side, packing short ones into one chunk.
   */
  void copy(List<Transfer.Local> copies, long stream) {
    List<List<Transfer.Local>> chunks = new ArrayList<>();
    long room = 0;
    for (Transfer.Local copy : copies) {
      boolean pins = device.needsPinning(copy.from()) || device.needsPinning(copy.to());
      for (long at = 0, bytes; at < copy.from().bytes(); at += bytes) {
        if (room == 0) {
          chunks.add(new ArrayList<>());
          room = CHUNK_BYTES;
        }
        bytes = pins ? Math.min(room, copy.from().bytes() - at) : copy.from().bytes();
        chunks
            .get(chunks.size() - 1)
            .add(new Transfer.Local(copy.from().slice(at, bytes), copy.to().slice(at, bytes)));
        room -= pins ? bytes : 0;
      }
    }
    run(
        chunks.size(),
        stream,
        (chunk, index) -> {
          long at = 0;
          for (Transfer.Local copy : chunks.get((int) index)) {
            if (device.needsPinning(copy.to())) {
              chunk.takeOut(copy.from(), copy.to(), at);
            } else {
              chunk.bringIn(copy.from(), copy.to(), at);
            }
            at +=
                device.needsPinning(copy.from()) || device.needsPinning(copy.to())
                    ? copy.from().bytes()
                    : 0;
          }
        });
  }

  private void queue(List<Transfer.Local> copies, long stream) {
    copies.forEach(copy -> device.copy(copy.from(), copy.to(), stream));
  }

  private static void copyOnHost(List<Transfer.Local> copies) {
    boolean large = copies.stream().mapToLong(copy -> copy.from().bytes()).sum() > 2 * PART_BYTES;
    (large ? copies.parallelStream() : copies.stream())
        .forEach(copy -> Memory.copy(copy.from(), 0, copy.to(), 0, copy.from().bytes()));
  }

  private Memory slot(@Nullable Allocation[] slots, int index, LongFunction<Allocation> allocate) {
    Allocation slot = slots[index];
    return (slot != null
            ? slot
            : allocator.allocate(() -> allocate.apply(CHUNK_BYTES), made -> slots[index] = made))
        .memory();
  }

  /** Nothing may be running on any stream. */
  void close() {
    Stream.concat(Arrays.stream(pinned), Arrays.stream(spaces))
        .filter(Objects::nonNull)
        .forEach(Allocation::close);
  }
}
