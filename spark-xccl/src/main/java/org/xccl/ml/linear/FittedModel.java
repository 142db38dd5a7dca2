package org.xccl.ml.linear;

import org.xccl.ml.optim.OptimizerResult;
import java.io.Serializable;

/** A linear model on the raw features: the optimiser's result, and the layout of its point. */
 public record FittedModel(ModelLayout layout, OptimizerResult result) implements Serializable {}
