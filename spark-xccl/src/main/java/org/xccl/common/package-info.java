/**
 * Argument checks, threads, bounded waits and other small tools. Any package may import it, and it
 * imports none.
 */
@NullMarked
package org.xccl.common;

import org.jspecify.annotations.NullMarked;
