package org.xccl.core;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclUnsupportedException;

/**
 * Finds a communicator through which to use another library's stream or buffer, since those belong
 * to no communicator of ours.
 */
public final class OpenLeases {
  private static final ThreadLocal<@Nullable WeakReference<Lease>> OF_THREAD = new ThreadLocal<>();
  private static final Set<Lease> ON_DEVICES = ConcurrentHashMap.newKeySet();
  private static volatile boolean hasUsedADevice;

  private OpenLeases() {}

  /** Records a lease that this thread has opened, until it closes. */
  public static void add(Lease lease) {
    OF_THREAD.set(new WeakReference<>(lease));
    if (lease.state().backendComm().device().isPresent()) {
      hasUsedADevice = true;
      ON_DEVICES.add(lease);
      lease.onClose(() -> ON_DEVICES.remove(lease));
    }
  }

  /** The open communicator that this thread joined last, if any. */
  public static @Nullable Lease ofThread() {
    WeakReference<Lease> reference = OF_THREAD.get();
    Lease lease = reference == null ? null : reference.get();
    return lease == null || lease.isClosed() ? null : lease;
  }

  public static Lease requireOfThread(String purpose) {
    Lease lease = ofThread();
    if (lease == null) {
      throw new XcclUnsupportedException(
          purpose + " needs an open communicator that this thread joined.", null);
    }
    return lease;
  }

  /**
   * The communicator through which a thread that joined none can wait for a stream. It is null if
   * there is nothing to wait for, as on the CPU.
   *
   * @param drained whether the stream's last communicator has closed, and so has waited for it
   */
  public static @Nullable Lease onlyOneOnADevice(boolean drained) {
    List<Lease> open = List.copyOf(ON_DEVICES);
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
