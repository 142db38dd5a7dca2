package org.xccl.ml.linear;

import org.xccl.ml.MarginLoss;
import org.xccl.ml.compute.VectorOps;

/** The stock estimators' losses, scaled as MLlib scales them. */
public final class Losses {
  private Losses() {}

  static double logistic(double[] margins, double label) {
    double sign = 1 - 2 * label;
    double signedMargin = sign * margins[0];
    double small = Math.exp(-Math.abs(signedMargin));
    margins[0] = sign * (signedMargin > 0 ? 1 : small) / (1 + small);
    return Math.max(signedMargin, 0) + log1p(small);
  }

  static double softmax(double[] margins, double label) {
    int best = 0;
    for (int k = 1; k < margins.length; k++) {
      best = margins[k] > margins[best] ? k : best;
    }
    double top = margins[best];
    double gapToTop = top - margins[(int) label];
    double others = 0;
    for (int k = 0; k < margins.length; k++) {
      margins[k] = k == best ? 1 : Math.exp(margins[k] - top);
      others += k == best ? 0 : margins[k];
    }
    VectorOps.scale(margins, 1 / (1 + others));
    margins[(int) label] -= 1;
    return gapToTop + log1p(others);
  }

  /**
   * Computes log(1 + x) several times faster than {@link Math#log1p}, which is a native call in
   * Java 17.
   */
  private static double log1p(double x) {
    return x < 1e-5 ? x - x * x / 2 : Math.log(1 + x);
  }

  static double hinge(double[] margins, double label) {
    double sign = 1 - 2 * label;
    double loss = Math.max(0, 1 + sign * margins[0]);
    margins[0] = loss > 0 ? sign : 0;
    return loss;
  }

  /** Half the squared error, for a model that predicts {@code (label - origin) / unit}. */
  public static MarginLoss squared(double origin, double unit) {
    return (margins, label) -> {
      margins[0] -= (label - origin) / unit;
      return margins[0] * margins[0] / 2;
    };
  }

  /**
   * Huber's loss with a fitted scale, which is passed after the margin. The model predicts {@code
   * (label - origin) / unit}, but the loss is in the label's own units.
   */
  static MarginLoss huber(double epsilon, double origin, double unit) {
    return (margins, label) -> {
      double error = margins[0] * unit - (label - origin);
      double scale = margins[1] * unit;
      double slope =
          Math.abs(error) < epsilon * scale ? error / scale : Math.signum(error) * epsilon;
      double byScale = (1 - slope * slope) / 2;
      margins[0] = slope * unit;
      margins[1] = byScale * unit;
      return slope * error + byScale * scale;
    };
  }
}
