/**
 * On the driver: choosing a job's backend and rank count, and waiting for executors and task slots.
 */
@NullMarked
package org.xccl.job.placement;

import org.jspecify.annotations.NullMarked;
