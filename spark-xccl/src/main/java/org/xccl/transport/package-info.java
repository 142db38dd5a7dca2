/**
 * Links that carry bytes between ranks, and the way to wait for them. The subpackages implement the
 * links. It imports {@code memory}. Not a stable API.
 */
@NullMarked
package org.xccl.transport;

import org.jspecify.annotations.NullMarked;
