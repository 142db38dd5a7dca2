package org.xccl.spi;

/** Lets a backend wait until the ranks are known to be making the same call. */
public interface Agreement {
  /** Waits for that, and returns whether every rank's {@link Engine#vote} was true. */
  boolean await();
}
