/**
 * How ranks find each other, exchange bytes and learn of failures, beside every backend. Not a
 * stable API. It imports {@code memory}, and the core's options and errors.
 */
@NullMarked
package org.xccl.mesh;

import org.jspecify.annotations.NullMarked;
