/**
 * The training rows: checking them, encoding them as blocks, and reading those, with the statistics
 * that several families of estimators need. {@link org.xccl.ml.data.RowEncoder} is where another
 * encoding fits in. Not a stable API.
 *
 * <p>Of the estimators' packages it imports {@code compute} and {@code shim}.
 */
@NullMarked
package org.xccl.ml.data;

import org.jspecify.annotations.NullMarked;
