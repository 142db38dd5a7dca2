package org.xccl.spi;

import java.util.List;
import java.util.OptionalInt;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;

/**
 * One rank's part of a backend, which only moves and reduces data. Arguments have been checked, and
 * one thread calls at a time unless a method says otherwise.
 *
 * <p>{@link #run} starts before the ranks are known to agree on the call. A backend that cannot
 * safely run with a peer in another call must {@link CallMatch#await} first.
 */
public interface BackendCommunicator {
  OptionalInt device();

  String transport();

  /** Throws {@link XcclUnsupportedException} for a call that this backend cannot make. */
  void checkSupported(Call call);

  /** Throws {@link IllegalArgumentException} for memory that this backend cannot use. */
  void checkReachable(Memory memory);

  /**
   * Whether this rank's buffers suit a faster way of running the call, which can be used only if
   * every rank's do. {@link CallMatch#await} says whether they all do.
   */
  boolean supportsFastPath(Call call);

  /** Whether {@link #run} will take a call's sends and receives from {@link CallMatch#nextStep}. */
  default boolean runsInSteps(Call call) {
    return false;
  }

  /** Whether {@link #run} will leave the call unfinished on its stream. */
  boolean defers(Call call);

  void run(Call call);

  /** Zeroed memory. Its release may come from any thread. */
  Allocation allocate(long bytes);

  /** Makes the copies, and returns when all are done. */
  void copy(List<Transfer.Local> copies);

  default long newStream() {
    return 0;
  }

  /** May be called from any thread, and after {@link #close}. */
  default void destroyStream(long stream) {}

  default void synchronize(long stream) {}

  /** Makes later work on one stream wait for what is on the first now. */
  default void order(long first, long then) {}

  /** Whether deferred calls are still running. It throws if one has failed. */
  default boolean isBusy() {
    return false;
  }

  /** Readies the calling thread for work on the device, and frees what closed buffers held. */
  default void adoptThread() {}

  /** Waits for every deferred call. */
  default void drain() {}

  /** Stops all work after a failure, without blocking. It is called at most once, before close. */
  default void abort() {}

  void close();
}
