/**
 * Drives any library that fills the table in {@code xccl.h}, NCCL's among them. Not a stable API.
 * It imports {@code spi}, {@code bootstrap}, {@code transport}, {@code memory} and the core's value
 * types.
 */
@NullMarked
package org.xccl.plugin;

import org.jspecify.annotations.NullMarked;
