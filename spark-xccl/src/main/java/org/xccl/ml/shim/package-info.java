/**
 * Every use of an internal of Spark SQL or MLlib, each with its reason. Not a stable API.
 *
 * <p>The integration tests run on each supported Spark line.
 */
@NullMarked
package org.xccl.ml.shim;

import org.jspecify.annotations.NullMarked;
