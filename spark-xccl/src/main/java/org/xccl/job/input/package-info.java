/**
 * Takes one evaluation of a job's input to its ranks. The driver has it stored, and each task loads
 * its share.
 */
@NullMarked
package org.xccl.job.input;

import org.jspecify.annotations.NullMarked;
