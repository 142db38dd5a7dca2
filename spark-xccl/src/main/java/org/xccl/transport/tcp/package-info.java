/**
 * Links over TCP, and the authenticated and optionally encrypted connections that they and the
 * bootstrap use. It imports {@code transport} and {@code memory}. Not a stable API.
 */
@NullMarked
package org.xccl.transport.tcp;

import org.jspecify.annotations.NullMarked;
