/**
 * L-BFGS over all ranks, with L1 and L2 penalties and bounds. It sees only an {@link
 * org.xccl.ml.Objective}, and never the rows. Start at {@link org.xccl.ml.optim.LbfgsOptimizer}.
 * Not a stable API.
 *
 * <p>It imports {@code compute}, and {@code data} for its exception.
 */
@NullMarked
package org.xccl.ml.optim;

import org.jspecify.annotations.NullMarked;
