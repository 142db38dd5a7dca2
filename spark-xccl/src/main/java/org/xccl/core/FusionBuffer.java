package org.xccl.core;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.memory.Memory;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Call;
import org.xccl.spi.Operation;
import org.xccl.spi.Transfer;

/**
 * The fused all-reduce: buffers are packed end to end into a bucket of the backend's fastest
 * memory, reduced there, and unpacked. That repeats until all of them have passed through.
 */
public final class FusionBuffer {
  /** A bucket of this size stays in a core's cache between packing and unpacking. */
  public static final long SMALL_BYTES = 256 << 10;

  private static final long DEVICE_BYTES = 16 << 20;

  private @Nullable Memory bucket;

  /** Runs and finishes {@code call}, which has been begun and holds the type and op. */
  public void allReduce(Lease lease, Call call, List<Memory> buffers) {
    ElementType type = call.type();
    ReduceOp op = call.op();
    long[] counts = new long[buffers.size()];
    Arrays.setAll(counts, i -> buffers.get(i).bytes() / type.bytes());
    long total = Arrays.stream(counts).sum();
    call.withCounts(counts).on(Memory.NONE, Memory.NONE, total);
    lease
        .executor()
        .finish(
            call,
            buffers,
            () -> {
              Memory space = bucket(lease);
              Cursor cursor = new Cursor(buffers);
              BackendCommunicator backendComm = lease.state().backendComm();
              for (long left = total * type.bytes(); left > 0; left -= space.bytes()) {
                Memory filled = space.slice(0, Math.min(left, space.bytes()));
                List<Transfer.Local> copies = cursor.next(filled);
                backendComm.copy(copies);
                lease
                    .executor()
                    .perform(
                        call.reset(Operation.ALL_REDUCE, type)
                            .reducing(op)
                            .on(filled, filled, filled.bytes() / type.bytes()));
                copies.replaceAll(copy -> new Transfer.Local(copy.to(), copy.from()));
                backendComm.copy(copies);
              }
            });
  }

  private Memory bucket(Lease lease) {
    if (bucket == null || requireNonNull(bucket.owner()).isClosed()) {
      bucket =
          lease.allocateInCall(
              lease.state().backendComm().device().isPresent() ? DEVICE_BYTES : SMALL_BYTES);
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
