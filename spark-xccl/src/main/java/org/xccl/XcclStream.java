package org.xccl;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;
import org.xccl.core.Lease;
import org.xccl.core.OpenLeases;

/**
 * A queue of work on a device. A call that is given a stream runs after the stream's earlier work,
 * and is complete after {@link #synchronize}. On the CPU, and with host buffers, it runs at once.
 */
public final class XcclStream implements AutoCloseable {
  private final long handle;
  private final @Nullable Lease owner;

  /** The communicators that may have unfinished work here. */
  private final Set<Lease> users = ConcurrentHashMap.newKeySet();

  private volatile @Nullable Lease lastUser;
  private volatile boolean closed;

  XcclStream(long handle, @Nullable Lease owner) {
    this.handle = handle;
    this.owner = owner;
  }

  /** Wraps another library's stream, such as a {@code cudaStream_t}. It stays that library's. */
  public static XcclStream ofHandle(long handle) {
    return new XcclStream(handle, null);
  }

  /** The device's own handle, to launch kernels on. It is 0 on the CPU. */
  public long handle() {
    checkOpen();
    return handle;
  }

  /**
   * Waits for everything queued so far, and throws if any call on it has failed.
   *
   * @throws XcclUnsupportedException for another library's stream, if it cannot tell the device. It
   *     can once a call has used the stream, on a thread that joined a communicator, or if the
   *     process has just one open on a device.
   */
  public void synchronize() {
    checkOpen();
    Lease current = owner != null ? owner : OpenLeases.ofThread();
    if (current != null) {
      forgetClosed();
    } else if (users.isEmpty()) {
      Lease last = lastUser;
      current = last != null && !last.isClosed() ? last : OpenLeases.onlyOneOnADevice(last != null);
    }
    if (current != null && (owner != null || users.isEmpty())) {
      users.add(current);
    }
    for (Lease user : List.copyOf(users)) {
      users.remove(user);
      user.executor().synchronize(handle);
    }
  }

  /** Makes later work on this stream wait for what is queued on {@code other} now. */
  public void waitFor(XcclStream other) {
    checkOpen();
    Preconditions.check(
        !Preconditions.notNull(other, "other").closed, "The other stream is closed.");
    Lease target =
        owner != null
            ? owner
            : other.owner != null
                ? other.owner
                : OpenLeases.requireOfThread("Ordering foreign streams");
    target.order(other.handle, handle);
    users.addAll(other.users);
  }

  /** Waits for a stream from {@link Communicator#newStream} and destroys it. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    try {
      if (owner != null && owner.executor().hasDeferredCalls()) {
        synchronize();
      }
    } finally {
      closed = true;
      if (owner != null) {
        owner.destroyStream(handle);
      }
    }
  }

  /** Records that {@code lease} makes a call on this stream, and gives the handle for the call. */
  long useFor(Lease lease) {
    Preconditions.check(!isClosed(), "stream is closed.");
    if (users.add(lease)) {
      lastUser = lease;
      forgetClosed();
    }
    return handle;
  }

  /**
   * Another library's stream can outlive communicators. Closed ones need not be waited for, since
   * each reported its own failure as it closed.
   */
  private void forgetClosed() {
    users.removeIf(Lease::isClosed);
  }

  private boolean isClosed() {
    return closed || (owner != null && owner.isClosed());
  }

  private void checkOpen() {
    if (isClosed()) {
      throw new XcclException("This stream is closed.");
    }
  }
}
