/** What is measured of a job's ranks: accumulators for the Spark UI, and the timeline. */
@NullMarked
package org.xccl.job.metrics;

import org.jspecify.annotations.NullMarked;
