package org.xccl.ml.linear;

import java.util.function.Supplier;
import org.xccl.ml.MarginLoss;
import org.xccl.ml.Objective;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.data.BlockMultiplier;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;

/**
 * This rank's part of a linear model's weighted mean loss over all rows. The point is a model in
 * the given {@link ModelLayout}.
 */
public final class LinearObjective implements Objective {
  private final TrainingData data;

  private final ModelLayout layout;
  private final BlockPass<InstanceBlock> pass;

  /** The point that the running pass evaluates. */
  private double[] model = {};

  /** Each thread takes its loss from {@code losses}. */
  public LinearObjective(TrainingData data, ModelLayout layout, Supplier<MarginLoss> losses) {
    this.data = data;
    this.layout = layout;
    pass =
        new BlockPass<>(
            data.blocks(),
            layout.length(),
            layout.outputs(),
            () -> new LossAggregator(losses.get()));
  }

  @Override
  public double evaluate(double[] point, double[] gradient) {
    model = point;
    return pass.run(gradient);
  }

  /** Adds up the rows' gradients in the pass's array, and their losses beside it. */
  private final class LossAggregator implements BlockPass.Aggregator<InstanceBlock> {
    private final int outputs = layout.outputs();
    private final int firstIntercept = layout.intercept(0);
    private final BlockMultiplier multiplier = new BlockMultiplier(layout.features(), outputs);
    private final double[] products = new double[multiplier.capacity() * outputs];
    private final MarginLoss loss;
    private double lossSum;

    LossAggregator(MarginLoss loss) {
      this.loss = loss;
    }

    @Override
    public void add(InstanceBlock block, long rowsBefore, double[] gradient) {
      for (int first = 0; first < block.rows; ) {
        int count = multiplier.load(block, first);
        multiplier.multiply(model, products);
        lossSum += differentiate(block, first, count, model, gradient);
        multiplier.addTo(gradient, products);
        first += count;
      }
    }

    @Override
    public double finish(double[] gradient) {
      double total = lossSum;
      lossSum = 0;
      return total;
    }

    /**
     * Returns the weighted loss of a batch of rows, and replaces their products with its
     * derivatives. It also adds to the gradient of the intercepts and of the loss's own parameters.
     */
    private double differentiate(
        InstanceBlock block, int first, int count, double[] model, double[] gradient) {
      // A lasting array this short could end up in one cache line with another thread's.
      double[] margins = new double[outputs + layout.extras()];
      double sum = 0;
      double perWeight = 1 / data.weight();
      for (int i = 0; i < count; i++) {
        double weight = block.weight(first + i) * perWeight;
        for (int k = 0; k < margins.length; k++) {
          margins[k] = model[firstIntercept + k] + (k < outputs ? products[i * outputs + k] : 0);
        }
        // The loss is not called for a row of weight 0, whose label may be a class that the model
        // lacks.
        sum += weight == 0 ? 0 : weight * loss.evaluate(margins, block.label(first + i));
        for (int k = 0; k < margins.length; k++) {
          double slope = weight == 0 ? 0 : weight * margins[k];
          gradient[firstIntercept + k] += slope;
          if (k < outputs) {
            products[i * outputs + k] = slope;
          }
        }
      }
      return sum;
    }
  }
}
