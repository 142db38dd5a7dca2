/**
 * The CPU backend, in plain Java. {@code AlgorithmTable} picks among the collectives in {@code
 * algorithm}, which reduce with the kernels in {@code kernel}. It imports {@code spi} and the
 * packages below that. Not a stable API.
 */
@NullMarked
package org.xccl.cpu;

import org.jspecify.annotations.NullMarked;
