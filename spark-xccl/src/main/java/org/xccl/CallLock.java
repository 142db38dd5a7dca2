package org.xccl;

import java.util.concurrent.atomic.AtomicInteger;

/** Lets one thread at a time into a communicator, and tells a user's mistake from our own visit. */
final class CallLock {
  private static final int FREE = 0;
  private static final int USER = 1;
  private static final int LIBRARY = 2;

  private final AtomicInteger state = new AtomicInteger();

  /** Returns false if another of the user's threads is inside. */
  @SuppressWarnings("ThreadPriorityCheck") // our own visits are brief; nothing relies on the yield
  boolean tryLockAsUser() {
    for (int seen; (seen = state.compareAndExchange(FREE, USER)) != FREE; ) {
      if (seen == USER) {
        return false;
      }
      Thread.yield();
    }
    return true;
  }

  /** Returns false if anyone is inside. */
  boolean tryLockAsLibrary() {
    return state.compareAndSet(FREE, LIBRARY);
  }

  boolean hasUserInside() {
    return state.get() == USER;
  }

  void leave() {
    state.set(FREE);
  }
}
