/**
 * Collective communication between ranks, with no need for Spark. Start at {@link
 * org.xccl.Backend}.
 *
 * <p>Argument checks, call matching and deadlines happen here, above the backends, which this
 * package knows only through {@code spi}.
 */
@NullMarked
package org.xccl;

import org.jspecify.annotations.NullMarked;
