package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.xccl.examples.Examples;

class DeviceExampleTest {
  /** Runs it as {@code examples/run} does. It fails unless its model matches the one from Java. */
  static String run(Map<String, String> environment) {
    List<String> command = new ArrayList<>(Child.java(Examples.class, "device-gradients"));
    Run.with(environment, Checkout.file("conf/local-gpu-cluster"))
        .succeeded()
        .lines()
        .forEach(setting -> command.add(1, "-D" + setting));
    return Run.with(environment, command.toArray()).succeeded();
  }

  @Test
  @ExtendWith(Doubles.class)
  void trainsWithEmulatedKernels() {
    assertThat(run(Map.of("XCCL_DOUBLE_DEVICES", "2")))
        .contains("nccl over NCCL, 2 ranks", "Largest difference");
  }
}
