/**
 * What tasks tell the driver while they run: the messages, the tasks' client and the driver's
 * queue.
 */
@NullMarked
package org.xccl.job.event;

import org.jspecify.annotations.NullMarked;
