package org.xccl.ml.linear;

import java.io.Serializable;
import org.xccl.ml.optim.OptimizerResult;

/** A linear model on the raw features: the optimiser's result, and the layout of its point. */
public record FittedModel(ModelLayout layout, OptimizerResult result) implements Serializable {}
