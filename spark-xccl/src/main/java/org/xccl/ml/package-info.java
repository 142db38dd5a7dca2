/**
 * Spark ML estimators that take the stock estimator's params and return the stock model. They pack
 * each partition once into primitive blocks, then iterate inside one barrier stage. {@link
 * org.xccl.ml.LinearFit} and {@link org.xccl.ml.Lbfgs} offer the same path for your own loss.
 *
 * <p>The subpackages do the work, and are not a stable API. Each of {@code shim}, {@code compute},
 * {@code data}, {@code optim} and {@code fit} may import only those before it, and the families of
 * estimators, such as {@code linear}, build on them. They take only {@link org.xccl.ml.MarginLoss}
 * and {@link org.xccl.ml.Objective} from this package. A method that their comments call "a
 * collective" communicates, so every rank must call it, in the same order.
 */
@NullMarked
package org.xccl.ml;

import org.jspecify.annotations.NullMarked;
