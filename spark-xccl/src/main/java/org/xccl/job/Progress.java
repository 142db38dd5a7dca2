package org.xccl.job;

import java.io.Serializable;
import java.util.Map;

/**
 * What a rank passed to {@link XcclContext#report}.
 *
 * @param rank the rank that reported
 * @param attempt the job's attempt, from 0
 * @param step as reported
 * @param metrics as reported
 */
public record Progress(int rank, int attempt, long step, Map<String, Double> metrics)
    implements Serializable {}
