package org.xccl.core;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Lets one thread at a time use a communicator. It records whether the holder is one of the user's
 * threads or one of the library's: a second user thread is a mistake and is refused, whereas a
 * library thread holds it only briefly and is waited for.
 */
final class CallLock {
  private static final int FREE = 0;
  private static final int USER = 1;
  private static final int LIBRARY = 2;

  private final AtomicInteger state = new AtomicInteger();

  /** Returns false if another of the user's threads holds the lock. */
  @SuppressWarnings("ThreadPriorityCheck") // the library holds it briefly; yielding is a hint
  boolean tryLockAsUser() {
    for (int seen; (seen = state.compareAndExchange(FREE, USER)) != FREE; ) {
      if (seen == USER) {
        return false;
      }
      Thread.yield();
    }
    return true;
  }

  /** Returns false if any thread holds the lock. */
  boolean tryLockAsLibrary() {
    return state.compareAndSet(FREE, LIBRARY);
  }

  boolean isHeldByUser() {
    return state.get() == USER;
  }

  void unlock() {
    state.set(FREE);
  }
}
