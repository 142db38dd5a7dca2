/**
 * Principal components, by decomposing the covariance matrix or, with many features, by Lanczos's
 * method. Start at {@link org.xccl.ml.pca.PcaAlgorithm}. Not a stable API.
 *
 * <p>It imports the shared packages, and {@code linear}, whose gradient multiplies by the
 * covariance without forming it.
 */
@NullMarked
package org.xccl.ml.pca;

import org.jspecify.annotations.NullMarked;
