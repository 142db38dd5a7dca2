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

  /** Zeroed memory that other processes of this user can map. */
  public static Allocation shared(long bytes) throws IOException {
    SharedFile file = SharedFile.create(bytes);
    return new Allocation(
        Memory.of(file.mapping()),
        file,
        closed -> {
          file.close();
          closed.freeUnlessExposed(file.mapping());
        });
  }

  /** Another process's shared memory. Closing it leaves the contents alone. */
  public static Allocation attach(SharedFile.Handle handle) throws IOException {
    ByteBuffer mapping = SharedFile.map(handle);
    return of(Memory.of(mapping), () -> RawMemory.free(mapping));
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

  private void freeUnlessExposed(ByteBuffer buffer) {
    if (!exposed) {
      RawMemory.free(buffer);
    }
  }

  /** Keeps the memory until {@link #letGo}; false if it is already closed. */
  public boolean hold() {
    for (int count = holders.get(); count < CLOSED; count = holders.get()) {
      if (holders.compareAndSet(count, count + 1)) {
        return true;
      }
    }
    return false;
  }

  public void letGo() {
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
