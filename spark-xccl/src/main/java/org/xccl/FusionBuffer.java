package org.xccl;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xccl.memory.Memory;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Call;
import org.xccl.spi.Operation;
import org.xccl.spi.Transfer;

/**
 * The fused all-reduce: buffers are packed end to end into a bucket of the backend's fastest
 * memory, reduced there, and unpacked, one bucketful at a time.
 */
final class FusionBuffer {
  /** A bucket of this size stays in a core's cache between packing and unpacking. */
  static final long SMALL_BYTES = 256 << 10;

  private static final long DEVICE_BYTES = 16 << 20;

  private @Nullable Memory bucket;

  /** Ends {@code call}, which has been begun and holds the type and op. */
  void allReduce(Session session, Call call, List<Memory> buffers) {
    ElementType type = call.type();
    ReduceOp op = call.op();
    long[] counts = new long[buffers.size()];
    Arrays.setAll(counts, i -> buffers.get(i).bytes() / type.bytes());
    long total = Arrays.stream(counts).sum();
    call.withCounts(counts).on(Memory.NONE, Memory.NONE, total);
    session.finish(
        call,
        buffers,
        () -> {
          Memory space = bucket(session);
          Cursor cursor = new Cursor(buffers);
          BackendCommunicator backendComm = session.backendComm();
          for (long left = total * type.bytes(); left > 0; left -= space.bytes()) {
            Memory filled = space.slice(0, Math.min(left, space.bytes()));
            List<Transfer.Local> copies = cursor.next(filled);
            backendComm.copy(copies);
            session.perform(
                call.reset(Operation.ALL_REDUCE, type)
                    .reducing(op)
                    .on(filled, filled, filled.bytes() / type.bytes()));
            copies.replaceAll(copy -> new Transfer.Local(copy.to(), copy.from()));
            backendComm.copy(copies);
          }
        });
  }

  private Memory bucket(Session session) {
    if (bucket == null || requireNonNull(bucket.allocation()).isClosed()) {
      bucket =
          session.allocateInCall(
              session.backendComm().device().isPresent() ? DEVICE_BYTES : SMALL_BYTES);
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

    /** The copies that fill the bucket from here. */
    List<Transfer.Local> next(Memory bucket) {
      List<Transfer.Local> copies = new ArrayList<>();
      for (long done = 0; done < bucket.bytes(); ) {
        Memory buffer = buffers.get(index);
        long bytes = Math.min(buffer.bytes() - at, bucket.bytes() - done);
        copies.add(
            new Transfer.Local(
                bytes == buffer.bytes() ? buffer : buffer.slice(at, bytes),
                bucket.slice(done, bytes)));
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
