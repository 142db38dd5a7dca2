package org.xccl.job.rank;

import java.io.Serializable;
import org.xccl.job.placement.RankResources;

/**
 * A task's place among those that become one attempt's ranks.
 *
 * @param index from 0; it is not yet the rank
 * @param count how many such tasks there are
 */
public record TaskSlot(int index, int count, RankResources resources) implements Serializable {}
