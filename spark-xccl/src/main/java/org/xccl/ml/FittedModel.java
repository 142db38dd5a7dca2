package org.xccl.ml;

import java.io.Serializable;

/** A linear model on the raw features: the optimiser's result, and the layout of its point. */
record FittedModel(ModelLayout layout, OptimizerResult result) implements Serializable {}
