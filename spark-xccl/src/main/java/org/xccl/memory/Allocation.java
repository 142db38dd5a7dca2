package org.xccl.memory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Memory that this library must give back. Users of it hold it first, so that a {@link #close} from
 * another thread frees it only when the last of them has let go.
 */
public final class Allocation {
  /** The most that one {@link ByteBuffer} or file mapping covers. */
  public static final long LARGEST_WINDOW = Integer.MAX_VALUE - 64;

  private static final int CLOSED = 1 << 30;

  private final AtomicInteger holders = new AtomicInteger();
  private final Memory memory;
  private final @Nullable SharedFile sharedFile;
  private final Consumer<Allocation> release;
  private volatile boolean exposed;

  private Allocation(Memory memory, @Nullable SharedFile sharedFile, Consumer<Allocation> release) {
    this.sharedFile = sharedFile;
    this.release = release;
    this.memory = memory.ownedBy(this);
  }

  /** Memory from elsewhere, which {@code release} gives back. */
  public static Allocation of(Memory memory, Runnable release) {
    return new Allocation(memory, null, unused -> release.run());
  }

  /** Zeroed off-heap memory that only this process sees. */
  public static Allocation offHeap(long bytes) {
    if (bytes > LARGEST_WINDOW) {
      long address = RawMemory.allocateZeroed(bytes);
      return of(Memory.ofAddress(address, bytes), () -> RawMemory.free(address));
    }
    ByteBuffer buffer = ByteBuffer.allocateDirect((int) bytes);
    return new Allocation(Memory.of(buffer), null, closed -> closed.freeUnlessExposed(buffer));
  }

  /**
   * A whole zeroed file that other processes of this user can map, and go on using after this is
   * closed. It is not for users, whose buffers come from a {@link SharedPool}.
   */
  public static Allocation shared(long bytes) throws IOException {
    SharedFile file = SharedFile.create(bytes);
    try {
      file.reserve(0, bytes);
    } catch (IOException e) {
      file.close();
      throw e;
    }
    return partOf(file, 0, bytes, closed -> file.close());
  }

  static Allocation partOf(SharedFile file, long at, long bytes, Consumer<Allocation> release) {
    return new Allocation(Memory.of(file.mapping().buffer()).slice(at, bytes), file, release);
  }

  /** Another rank's shared file. Closing it leaves the contents alone. */
  public static Allocation attach(SharedFile.Handle handle) throws IOException {
    FileMapping mapping = SharedFile.attach(handle);
    return of(Memory.of(mapping.buffer()), mapping::release);
  }

  /** The same memory under a new owner, whose {@code release} must close this one in the end. */
  public Allocation releasedBy(Consumer<Allocation> newRelease) {
    return new Allocation(
        memory,
        sharedFile,
        closed -> {
          if (closed.exposed) {
            expose();
          }
          newRelease.accept(closed);
        });
  }

  public Memory memory() {
    return memory;
  }

  @Nullable SharedFile sharedFile() {
    return sharedFile;
  }

  /** Notes that a user has a window on this memory, so only the garbage collector may unmap it. */
  public void expose() {
    exposed = true;
  }

  boolean isExposed() {
    return exposed;
  }

  private void freeUnlessExposed(ByteBuffer buffer) {
    if (!exposed) {
      RawMemory.free(buffer);
    }
  }

  /** Keeps the memory until {@link #release}; false if it is already closed. */
  public boolean retain() {
    for (int count = holders.get(); count < CLOSED; count = holders.get()) {
      if (holders.compareAndSet(count, count + 1)) {
        return true;
      }
    }
    return false;
  }

  public void release() {
    if (holders.decrementAndGet() == CLOSED) {
      release.accept(this);
    }
  }

  public boolean isClosed() {
    return holders.get() >= CLOSED;
  }

  public void close() {
    if (holders.getAndUpdate(count -> count | CLOSED) == 0) {
      release.accept(this);
    }
  }
}
