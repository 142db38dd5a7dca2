/**
 * The program behind {@code integration-tests/gpu/gpu-check}. {@link org.xccl.gpu.GpuCheck} never
 * touches a GPU itself: it starts a process for each rank, sends them commands, and kills those
 * that hang. It imports the library's public API, the contract suite, Spark core and Jackson.
 */
@NullMarked
package org.xccl.gpu;

import org.jspecify.annotations.NullMarked;
