/**
 * In a task: meeting the other tasks, joining or reusing a communicator, and running the job's
 * function.
 */
@NullMarked
package org.xccl.job.rank;

import org.jspecify.annotations.NullMarked;
