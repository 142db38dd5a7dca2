/** Times the library. It uses only the public API, and checks the data that it times. */
@NullMarked
package org.xccl.benchmarks;

import org.jspecify.annotations.NullMarked;
