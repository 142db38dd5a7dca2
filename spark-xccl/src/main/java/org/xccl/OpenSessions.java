package org.xccl;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds a communicator for a stream or buffer of another library, which belongs to none. */
final class OpenSessions {
  private static final ThreadLocal<@Nullable WeakReference<Session>> OF_THREAD =
      new ThreadLocal<>();
  private static final Set<Session> ON_DEVICES = ConcurrentHashMap.newKeySet();
  private static volatile boolean hasUsedADevice;

  private OpenSessions() {}

  /** Notes a session that this thread has opened. */
  static void add(Session session) {
    OF_THREAD.set(new WeakReference<>(session));
    if (session.backendComm().device().isPresent()) {
      hasUsedADevice = true;
      ON_DEVICES.add(session);
    }
  }

  static void remove(Session session) {
    ON_DEVICES.remove(session);
  }

  /** The open communicator that this thread joined last, if any. */
  static @Nullable Session ofThread() {
    WeakReference<Session> reference = OF_THREAD.get();
    Session session = reference == null ? null : reference.get();
    return session == null || session.isClosed() ? null : session;
  }

  static Session requireOfThread(String purpose) {
    Session session = ofThread();
    if (session == null) {
      throw new XcclUnsupportedException(
          purpose + " needs an open communicator that this thread joined.", null);
    }
    return session;
  }

  /**
   * The communicator through which a thread that joined none can wait for a stream. It is null if
   * there is nothing to wait for, as on the CPU.
   *
   * @param drained whether the stream's last communicator has closed, and so has waited for it
   */
  static @Nullable Session onlyOneOnADevice(boolean drained) {
    List<Session> open = List.copyOf(ON_DEVICES);
    if (open.size() == 1) {
      return open.get(0);
    }
    if (open.isEmpty() && (drained || !hasUsedADevice)) {
      return null;
    }
    throw new XcclUnsupportedException(
        "This thread has joined no communicator, and the process has "
            + open.size()
            + " open on devices, so the stream's device is unknown. Synchronize it on the thread"
            + " that joined, or through the XcclStream object that the calls were given.",
        null);
  }
}
