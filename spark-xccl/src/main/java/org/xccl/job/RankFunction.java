package org.xccl.job;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;

/**
 * What each rank runs.
 *
 * @param <T> the type of a row
 * @param <R> the type of the result
 */
@FunctionalInterface
public interface RankFunction<T, R extends @Nullable Object> extends Serializable {
  /**
   * Runs on one rank.
   *
   * @param comm on lease: it and all that it allocated are freed when the task ends
   * @param rows this rank's share. It may be empty, and can be read again for each epoch
   */
  R call(Communicator comm, Iterable<T> rows) throws Exception;
}
