/**
 * Checks that ranks make matching calls, for every backend. It imports {@code spi}, {@code
 * bootstrap}, {@code transport} and {@code memory}. Not a stable API.
 */
@NullMarked
package org.xccl.core.match;

import org.jspecify.annotations.NullMarked;
