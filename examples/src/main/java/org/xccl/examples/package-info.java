/**
 * Runnable programs on real data. They use only the public API; {@code examples/run} starts them.
 */
@NullMarked
package org.xccl.examples;

import org.jspecify.annotations.NullMarked;
