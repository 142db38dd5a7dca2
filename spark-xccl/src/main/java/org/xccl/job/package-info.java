/**
 * Collectives in Spark jobs. Start at {@link org.xccl.job.SparkXccl}.
 *
 * <p>It imports Spark and the core's public API. Spark's internals are reached only through {@code
 * org.xccl.job.shim}.
 */
@NullMarked
package org.xccl.job;

import org.jspecify.annotations.NullMarked;
