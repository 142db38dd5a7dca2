/**
 * Saving and restoring a job's state, in files or on the driver, and giving ranks the rows that go
 * with it.
 */
@NullMarked
package org.xccl.job.checkpoint;

import org.jspecify.annotations.NullMarked;
