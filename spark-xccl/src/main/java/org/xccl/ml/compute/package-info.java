/**
 * Arithmetic inside one rank: its threads, the pass over its blocks, vector and matrix routines,
 * and noticing that its task has been killed. Not a stable API.
 *
 * <p>It knows no encoding of rows. Of the estimators' packages it imports only {@code shim}.
 */
@NullMarked
package org.xccl.ml.compute;

import org.jspecify.annotations.NullMarked;
