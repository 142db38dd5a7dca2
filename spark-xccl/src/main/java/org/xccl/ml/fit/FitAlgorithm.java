package org.xccl.ml.fit;

import java.io.Serializable;

/**
 * The part of an estimator that runs on the ranks. The driver serialises it and sends it to each.
 *
 * @param <D> a rank's rows, in the form that the fit's {@code RowEncoder} gives them
 * @param <R> what the driver builds the model from
 */
public interface FitAlgorithm<D, R extends Serializable> extends Serializable {
  /** A collective. Only rank 0's result reaches the driver. */
  R fit(D data, FitContext context);
}
