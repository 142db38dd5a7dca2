package org.xccl.ml.linear;

import org.apache.commons.lang3.SerializationException;
import org.xccl.job.shim.SparkSerialization;
import org.xccl.ml.MarginLoss;
import org.xccl.ml.fit.JavaSerialization;

/**
 * Gives each thread its own copy of a user's loss, which may keep state. Every copy is read from
 * the driver's bytes, as a task's function is, so any accumulator in it registers with the task.
 */
public final class LossCopies implements MarginLossAlgorithm.LossSupplier {
  private static final long serialVersionUID = 1;

  private final byte[] bytes;

  public LossCopies(MarginLoss loss) {
    try {
      bytes = JavaSerialization.write(loss);
    } catch (SerializationException e) {
      throw new IllegalArgumentException(
          "The loss and all that it refers to must be serializable: " + e.getMessage(), e);
    }
  }

  @Override
  public MarginLoss get() {
    return SparkSerialization.readJava(bytes);
  }
}
