/**
 * How one attempt at a job fails, and whether another may follow. The driver and the tasks both use
 * it.
 */
@NullMarked
package org.xccl.job.retry;

import org.jspecify.annotations.NullMarked;
