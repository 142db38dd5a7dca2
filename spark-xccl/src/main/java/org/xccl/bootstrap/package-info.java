/**
 * How ranks find each other and learn of failures. {@link org.xccl.bootstrap.Bootstrap} joins a
 * rank, {@link org.xccl.bootstrap.FailureDetector} notices a dead peer, and {@link
 * org.xccl.bootstrap.Deadline} ends waits. It imports {@code transport} and {@code memory}. Not a
 * stable API.
 */
@NullMarked
package org.xccl.bootstrap;

import org.jspecify.annotations.NullMarked;
