package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The only tests that use hardware. */
class RealGpuTest {
  @BeforeEach
  void needsAGpu() {
    assumeTrue(
        Run.with(RealLibraries.environment(), Checkout.file("examples/local-gpu-cluster")).status()
            == 0,
        "Needs a GPU, and nvidia-smi finds none.");
  }

  @Test
  @Timeout(value = 9, unit = TimeUnit.MINUTES)
  void gpuCheckPasses() {
    Run run =
        Run.with(
            RealLibraries.environment(),
            Checkout.file("integration-tests/gpu/gpu-check"),
            "--report",
            Checkout.file("integration-tests/gpu/target/gpu-check.json"));
    assertThat(run.succeeded()).doesNotContain("test double");
  }

  @Test
  void theDeviceExampleTrains() {
    assertThat(DeviceExampleTest.run("device-gradients", RealLibraries.environment()))
        .contains("Largest difference");
  }

  @Test
  void theMainExampleTrains() {
    assertThat(DeviceExampleTest.run("logistic-regression", RealLibraries.environment()))
        .contains("nccl over NCCL");
  }
}
