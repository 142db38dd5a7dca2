package org.xccl.plugin;

/** The {@code C_CCLComm} that a plugin's init stores, and how far that init has come. */
final class CommHandle {
  private final Plugin plugin;

  /** A plugin may use this memory for as long as the communicator lives. */
  private final NativeBuffer slot = new NativeBuffer(Long.BYTES);

  private volatile long value;
  private volatile boolean joining;
  private volatile boolean needsRelease;

  CommHandle(Plugin plugin) {
    this.plugin = plugin;
  }

  /** Calls the plugin's init, which may block, and gives its status. */
  int init(int size, byte[] id, int rank) {
    try (NativeBuffer rootId = NativeBuffer.ofRootId(id)) {
      joining = true;
      int status =
          plugin.status(
              TableFunction.XCCL_COMM_INIT_RANK, size, rootId.address(), rank, slot.address());
      value = peek();
      // An init that can be cancelled may fail and leave a communicator for an abort to release.
      needsRelease = status <= Plugin.WARNING || (value != 0 && plugin.allowsInlineCalls());
      joining = false;
      plugin.check(TableFunction.XCCL_COMM_INIT_RANK, status);
      return status;
    }
  }

  /** The handle, once the init has returned. */
  long get() {
    return value;
  }

  /** What the init has stored so far, or 0. */
  long peek() {
    return slot.bytes().getLong(0);
  }

  boolean isJoining() {
    return joining;
  }

  /** Whether the init has returned, and left something to destroy or abort. */
  boolean needsRelease() {
    return needsRelease;
  }

  void close() {
    slot.close();
  }
}
