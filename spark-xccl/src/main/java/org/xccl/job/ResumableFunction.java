package org.xccl.job;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;

/**
 * A {@link RankFunction} that can go on from a saved state, with other ranks and other shares.
 *
 * @param <T> the type of a row
 * @param <R> the type of the result
 */
@FunctionalInterface
public interface ResumableFunction<T, R extends @Nullable Object> extends Serializable {
  /** Runs on one rank. */
  R call(Communicator comm, Iterable<T> rows, Savepoint savepoint) throws Exception;
}
