/**
 * Checks that ranks make matching calls, for every backend. Not a stable API. It imports {@code
 * spi}, {@code mesh} and {@code memory}.
 */
@NullMarked
package org.xccl.core.match;

import org.jspecify.annotations.NullMarked;
