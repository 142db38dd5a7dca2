/**
 * The jobs that the library itself defines, and how their results reach the driver or stay in the
 * executors.
 */
@NullMarked
package org.xccl.job.result;

import org.jspecify.annotations.NullMarked;
