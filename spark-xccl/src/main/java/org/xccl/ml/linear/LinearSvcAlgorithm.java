package org.xccl.ml.linear;

import org.xccl.ml.data.InvalidInputException;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitAlgorithm;
import org.xccl.ml.fit.FitContext;

/**
 * A linear support vector classifier, which minimises the hinge loss over two classes.
 *
 * @param declaredClasses the number of classes in the label's metadata, or 0 if it has none
 */
public record LinearSvcAlgorithm(LinearSolver solver, int declaredClasses)
    implements FitAlgorithm<TrainingData, FittedModel> {
  @Override
  public FittedModel fit(TrainingData data, FitContext context) {
    int classes = data.classes(declaredClasses);
    if (classes != 2) {
      throw new InvalidInputException(
          "LinearSVC only supports binary classification, but the number of classes is "
              + classes
              + ".");
    }
    return new MarginLossAlgorithm(solver, () -> Losses::hinge, 1).fit(data, context);
  }
}
