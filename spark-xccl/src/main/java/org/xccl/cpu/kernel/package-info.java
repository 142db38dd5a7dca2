/** The arithmetic of reductions: a kernel for each kind of element. */
@NullMarked
package org.xccl.cpu.kernel;

import org.jspecify.annotations.NullMarked;
