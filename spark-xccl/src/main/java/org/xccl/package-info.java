/**
 * Collective communication between ranks, with no need for Spark. Start at {@link
 * org.xccl.Backend}.
 */
@NullMarked
package org.xccl;

import org.jspecify.annotations.NullMarked;
