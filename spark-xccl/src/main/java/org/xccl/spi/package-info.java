/**
 * What a backend implements. Not a stable API. It imports {@code memory}, {@code mesh}, and the
 * core's value types and errors.
 */
@NullMarked
package org.xccl.spi;

import org.jspecify.annotations.NullMarked;
