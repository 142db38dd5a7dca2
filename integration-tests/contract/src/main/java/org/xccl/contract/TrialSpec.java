package org.xccl.contract;

import org.jspecify.annotations.Nullable;
import org.xccl.ElementType;
import org.xccl.ReduceOp;

/**
 * One case of a property test. It is the same on every rank.
 *
 * @param op null for a call that only moves data
 * @param count elements; per rank for a call that has a share for each
 * @param kind where all buffers lie; with null, each buffer of each rank draws its own, and each
 *     rank also draws whether it works in place
 */
record TrialSpec(
    long seed,
    ElementType type,
    @Nullable ReduceOp op,
    int count,
    Values values,
    @Nullable BufferKind kind,
    boolean inPlace,
    boolean onStream) {}
