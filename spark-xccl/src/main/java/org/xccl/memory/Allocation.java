package org.xccl.memory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Memory that this library must give back, together with the way to do so. */
public final class Allocation extends ReferenceCounted {
  /** The most that one {@link ByteBuffer} or file mapping covers. */
  public static final long LARGEST_WINDOW = Integer.MAX_VALUE - 64;

  private final Memory memory;

  private final Consumer<Allocation> release;

  private Allocation(Memory memory, @Nullable SharedFile sharedFile, Consumer<Allocation> release) {
    super(sharedFile);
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
        sharedFile(),
        closed -> {
          if (closed.isExposed()) {
            expose();
          }
          newRelease.accept(closed);
        });
  }

  public Memory memory() {
    return memory;
  }

  private void freeUnlessExposed(ByteBuffer buffer) {
    if (!isExposed()) {
      RawMemory.free(buffer);
    }
  }

  @Override
  void free() {
    release.accept(this);
  }
}
