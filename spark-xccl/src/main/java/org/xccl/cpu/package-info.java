/**
 * The CPU backend, in plain Java: one file for each algorithm, written against {@link
 * org.xccl.cpu.Step}, and the kernels that reduce. Not a stable API. It imports {@code spi}, {@code
 * mesh}, {@code memory} and the core's value types.
 */
@NullMarked
package org.xccl.cpu;

import org.jspecify.annotations.NullMarked;
