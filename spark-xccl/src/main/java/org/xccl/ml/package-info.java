/**
 * Spark ML estimators that take the stock estimator's params and return the stock model. They pack
 * each partition once into primitive blocks, then iterate inside one barrier stage. {@link
 * org.xccl.ml.LinearFit} and {@link org.xccl.ml.Lbfgs} offer the same path for your own loss.
 *
 * <p>It imports Spark, {@code org.xccl.job} and the core's public API. Spark's internals are
 * reached only through {@code org.xccl.ml.shim}.
 */
@NullMarked
package org.xccl.ml;

import org.jspecify.annotations.NullMarked;
