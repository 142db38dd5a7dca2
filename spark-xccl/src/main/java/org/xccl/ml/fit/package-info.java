/**
 * The path that every fit takes: the job that the driver runs, and the ranks' progress reports and
 * checkpoints. A new estimator writes a {@link org.xccl.ml.fit.FitAlgorithm}, and passes it to
 * {@link org.xccl.ml.fit.FitRunner} with an encoder of its rows. Not a stable API.
 *
 * <p>It imports {@code compute}, {@code data}, {@code optim}, and the public API, the settings and
 * the shim of {@code org.xccl.job}. It imports no family of estimators.
 */
@NullMarked
package org.xccl.ml.fit;

import org.jspecify.annotations.NullMarked;
