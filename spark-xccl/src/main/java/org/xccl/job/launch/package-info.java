/** On the driver: submitting a job's tasks, following them, and deciding whether to try again. */
@NullMarked
package org.xccl.job.launch;

import org.jspecify.annotations.NullMarked;
