package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.xccl.examples.Examples;

/** The device example on two executors. It fails unless its model matches the one from Java. */
@ExtendWith(Doubles.class)
@Tag(Doubles.EACH_NCCL)
class DeviceExampleTest {
  /** Runs an example as {@code examples/run} does, but without a build of its own. */
  static String run(String example, Map<String, String> environment) {
    List<String> command = new ArrayList<>(Child.java(Examples.class, example));
    Run.with(environment, Checkout.file("examples/local-gpu-cluster"))
        .succeeded()
        .lines()
        .forEach(setting -> command.add(1, "-D" + setting));
    return Run.with(environment, command.toArray()).succeeded();
  }

  @Test
  void deviceGradientsTrainsWithEmulatedKernels() {
    assertThat(run("device-gradients", Map.of("XCCL_DOUBLE_DEVICES", "2")))
        .contains("nccl over NCCL, 2 ranks", "Largest difference");
  }
}
