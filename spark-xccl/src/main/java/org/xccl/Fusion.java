package org.xccl;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Engine;
import org.xccl.spi.Operation;
import org.xccl.spi.Transfer;

/**
 * The fused all-reduce: buffers are packed end to end into a bucket of the backend's fastest
 * memory, reduced there, and unpacked, one bucketful at a time.
 */
final class Fusion {
  /** A bucket of this size stays in a core's cache between packing and unpacking. */
  static final long SMALL_BYTES = 256 << 10;

  private static final long DEVICE_BYTES = 16 << 20;

  private @Nullable Memory bucket;

  /** Ends {@code call}, which has been begun and holds the type and op. */
  void allReduce(Session session, Call call, List<Memory> buffers) {
    ElementType type = call.type();
    ReduceOp op = call.op();
    long[] counts = buffers.stream().mapToLong(memory -> memory.bytes() / type.bytes()).toArray();
    long total = Arrays.stream(counts).sum();
    call.withCounts(counts).on(Memory.NONE, Memory.NONE, total);
    session.finish(
        call,
        buffers,
        () -> {
          Memory space = bucket(session);
          Cursor packer = new Cursor(buffers);
          Cursor unpacker = new Cursor(buffers);
          Engine engine = session.engine();
          for (long left = total * type.bytes(); left > 0; left -= space.bytes()) {
            Memory filled = space.slice(0, Math.min(left, space.bytes()));
            engine.copy(packer.next(filled, true));
            session.perform(
                call.reset(Operation.ALL_REDUCE, type)
                    .reducing(op)
                    .on(filled, filled, filled.bytes() / type.bytes()));
            engine.copy(unpacker.next(filled, false));
          }
        });
  }

  private Memory bucket(Session session) {
    if (bucket == null || requireNonNull(bucket.allocation()).isClosed()) {
      bucket =
          session.allocateInCall(
              session.engine().device().isPresent() ? DEVICE_BYTES : SMALL_BYTES);
    }
    return bucket;
  }

  /** A position in the buffers laid end to end. */
  private static final class Cursor {
    private final List<Memory> buffers;
    private int index;
    private long at;

    Cursor(List<Memory> buffers) {
      this.buffers = buffers;
    }

    /** The copies that fill the bucket from here, or empty it to here. */
    List<Transfer.Local> next(Memory bucket, boolean fills) {
      List<Transfer.Local> copies = new ArrayList<>();
      for (long done = 0; done < bucket.bytes(); ) {
        Memory buffer = buffers.get(index);
        long bytes = Math.min(buffer.bytes() - at, bucket.bytes() - done);
        Memory outside = buffer.slice(at, bytes);
        Memory inside = bucket.slice(done, bytes);
        copies.add(
            fills ? new Transfer.Local(outside, inside) : new Transfer.Local(inside, outside));
        done += bytes;
        at += bytes;
        if (at == buffer.bytes()) {
          index++;
          at = 0;
        }
      }
      return copies;
    }
  }
}
