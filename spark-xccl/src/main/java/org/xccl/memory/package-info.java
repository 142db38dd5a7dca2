/**
 * One way to address Java arrays, off-heap memory, shared files and device memory. Not a stable
 * API. It imports nothing else from this project.
 */
@NullMarked
package org.xccl.memory;

import org.jspecify.annotations.NullMarked;
