/**
 * What a backend implements, and the topology and rank groups that it works with. It imports {@code
 * bootstrap} and {@code memory}. Not a stable API.
 */
@NullMarked
package org.xccl.spi;

import org.jspecify.annotations.NullMarked;
