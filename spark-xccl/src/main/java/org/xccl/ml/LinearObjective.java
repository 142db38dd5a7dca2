package org.xccl.ml;

/** A linear model's weighted mean loss over all rows. The point is laid out as its shape says. */
final class LinearObjective implements Objective {
  private final TrainingData data;
  private final MarginLoss loss;
  private final int outputs;
  private final int firstIntercept;
  private final BlockMultiplier tile;
  private final double[] products;
  private final double[] margins;

  LinearObjective(TrainingData data, LinearShape shape, MarginLoss loss) {
    this.data = data;
    this.loss = loss;
    outputs = shape.outputs();
    firstIntercept = shape.intercept(0);
    tile = new BlockMultiplier(shape.features(), outputs);
    products = new double[tile.capacity() * outputs];
    margins = new double[outputs + shape.extras()];
  }

  @Override
  public double evaluate(double[] model, double[] gradient) {
    double sum = 0;
    for (InstanceBlock block : data.blocks()) {
      for (int first = 0; first < block.rows; ) {
        int count = tile.load(block, first);
        tile.multiply(model, products);
        sum += differentiate(block, first, count, model, gradient);
        tile.addTo(gradient, products);
        first += count;
      }
    }
    return sum;
  }

  /** Returns the rows' loss, and turns their products into its derivatives. */
  private double differentiate(
      InstanceBlock block, int first, int count, double[] model, double[] gradient) {
    double sum = 0;
    double perWeight = 1 / data.weight();
    for (int i = 0; i < count; i++) {
      double weight = block.weight(first + i) * perWeight;
      for (int k = 0; k < margins.length; k++) {
        margins[k] = model[firstIntercept + k] + (k < outputs ? products[i * outputs + k] : 0);
      }
      // A row without weight may hold anything, even a class that the model lacks.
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
