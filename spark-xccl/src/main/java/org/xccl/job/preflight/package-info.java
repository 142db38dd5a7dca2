/** The probes behind the preflight check. */
@NullMarked
package org.xccl.job.preflight;

import org.jspecify.annotations.NullMarked;
