package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The command with which a vendor tests a plugin. */
class PluginCheckTest {
  private static final Path COMMAND = Checkout.file("integration-tests/gpu/plugin-check");

  @Test
  void theExamplePasses() {
    assertThat(Run.of(COMMAND, Checkout.built("libexample.so")).succeeded())
        .containsPattern("[1-9]\\d+ passed, 0 failed, 0 not run");
  }

  @Test
  void aLibraryThatIsNoPluginFails() {
    Run run = Run.of(COMMAND, Checkout.built("libempty.so"));
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.output()).contains("xccl_plugin_init");
  }
}
