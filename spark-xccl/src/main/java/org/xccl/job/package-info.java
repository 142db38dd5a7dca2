/**
 * Collectives in Spark jobs. Start at {@link org.xccl.job.SparkXccl}.
 *
 * <p>It imports Spark and the core's public API. Calls into Spark's internals go through {@code
 * org.xccl.job.shim}.
 */
@NullMarked
package org.xccl.job;

import org.jspecify.annotations.NullMarked;
