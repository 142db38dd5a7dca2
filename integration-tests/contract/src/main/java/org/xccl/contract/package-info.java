/**
 * The checks that every backend must pass, and a launcher that runs ranks on threads. It imports
 * only the public API and no test framework, so it also runs in Spark tasks and bare processes.
 */
@NullMarked
package org.xccl.contract;

import org.jspecify.annotations.NullMarked;
