package org.xccl.memory;

import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The owner of some memory, as that memory's users see it. A user retains it first, so that a
 * {@link #close} from another thread frees the memory only when the last user has released it.
 */
public abstract class ReferenceCounted {
  private static final int CLOSED = 1 << 30;

  /** The number of users, with the {@link #CLOSED} bit set once the owner has closed it. */
  private final AtomicInteger users = new AtomicInteger();

  private final @Nullable SharedFile sharedFile;
  private volatile boolean exposed;

  ReferenceCounted(@Nullable SharedFile sharedFile) {
    this.sharedFile = sharedFile;
  }

  /** Gives the memory back. It runs once, when this is closed and has no users. */
  abstract void free();

  final @Nullable SharedFile sharedFile() {
    return sharedFile;
  }

  /**
   * Records that a user has a {@code ByteBuffer} view of this memory, so only the garbage collector
   * may unmap it.
   */
  public final void expose() {
    exposed = true;
  }

  final boolean isExposed() {
    return exposed;
  }

  /** Keeps the memory until {@link #release}; false if it is already closed. */
  public final boolean retain() {
    for (int count = users.get(); count < CLOSED; count = users.get()) {
      if (users.compareAndSet(count, count + 1)) {
        return true;
      }
    }
    return false;
  }

  public final void release() {
    if (users.decrementAndGet() == CLOSED) {
      free();
    }
  }

  public final boolean isClosed() {
    return users.get() >= CLOSED;
  }

  public final void close() {
    if (users.getAndUpdate(count -> count | CLOSED) == 0) {
      free();
    }
  }
}
