package org.xccl;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;

/**
 * A queue of work on a device. A call that is given a stream runs after the stream's earlier work,
 * and is complete after {@link #synchronize}. On the CPU, and with host buffers, it runs at once.
 */
public final class XcclStream implements AutoCloseable {
  private final long handle;
  private final @Nullable Session owner;

  /** The communicators that may have unfinished work here. */
  private final Set<Session> users = ConcurrentHashMap.newKeySet();

  private volatile @Nullable Session lastUser;
  private volatile boolean closed;

  XcclStream(long handle, @Nullable Session owner) {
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
    Session current = owner != null ? owner : OpenSessions.ofThread();
    if (current != null) {
      forgetClosed();
    } else if (users.isEmpty()) {
      Session last = lastUser;
      current =
          last != null && !last.isClosed() ? last : OpenSessions.onlyOneOnADevice(last != null);
    }
    if (current != null && (owner != null || users.isEmpty())) {
      users.add(current);
    }
    for (Session user : List.copyOf(users)) {
      users.remove(user);
      user.synchronize(handle);
    }
  }

  /** Makes later work on this stream wait for what is queued on {@code other} now. */
  public void waitFor(XcclStream other) {
    checkOpen();
    Preconditions.check(
        !Preconditions.notNull(other, "other").closed, "The other stream is closed.");
    Session home =
        owner != null
            ? owner
            : other.owner != null
                ? other.owner
                : OpenSessions.requireOfThread("Ordering foreign streams");
    home.order(other.handle, handle);
    users.addAll(other.users);
  }

  /** Waits for a stream from {@link Communicator#newStream} and destroys it. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    try {
      if (owner != null && owner.owesAnAnswer()) {
        synchronize();
      }
    } finally {
      closed = true;
      if (owner != null) {
        owner.destroyStream(handle);
      }
    }
  }

  /** Notes a call by {@code session}, and gives the handle for it. */
  long useFor(Session session) {
    Preconditions.check(!isClosed(), "stream is closed.");
    if (users.add(session)) {
      lastUser = session;
      forgetClosed();
    }
    return handle;
  }

  /**
   * A foreign stream outlives communicators, each of which reported its own failure as it closed.
   */
  private void forgetClosed() {
    users.removeIf(Session::isClosed);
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
