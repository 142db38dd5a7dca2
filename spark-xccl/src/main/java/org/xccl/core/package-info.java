/**
 * What every call passes through, whatever the backend: argument checks, the lock, leases, fusion
 * and progress in the background. Start at {@link org.xccl.core.CallExecutor}. It knows backends
 * only through {@code spi}. Not a stable API.
 */
@NullMarked
package org.xccl.core;

import org.jspecify.annotations.NullMarked;
