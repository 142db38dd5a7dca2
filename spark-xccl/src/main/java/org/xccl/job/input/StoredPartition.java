package org.xccl.job.input;

import java.io.Serializable;
import java.util.List;
import org.xccl.job.shim.Blocks;

/**
 * One partition of a job's input, in Spark's block store.
 *
 * @param rows how many it has. For a user's cache this may be a guess, or out of date
 * @param holders the executors that have a replica. Replicas may differ in the order of their rows
 * @param inUsersCache false if the job stored it
 * @param movable false if its rows are known not to be serializable
 */
public record StoredPartition(
    int partition,
    Blocks.Id block,
    long rows,
    List<String> holders,
    boolean inUsersCache,
    boolean movable)
    implements Serializable {}
