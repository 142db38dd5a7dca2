/**
 * Links through shared memory, and the mapping of other ranks' buffers for zero-copy sends. It
 * imports {@code transport} and {@code memory}. Not a stable API.
 */
@NullMarked
package org.xccl.transport.shm;

import org.jspecify.annotations.NullMarked;
