package org.xccl.ml.shim;

import java.io.Serializable;

/** The figures that MLlib's summary of a linear regression has under the same names. */
public record RegressionMetrics(
    double explainedVariance,
    double meanAbsoluteError,
    double meanSquaredError,
    double r2,
    double r2adj,
    long numInstances,
    long degreesOfFreedom)
    implements Serializable {}
