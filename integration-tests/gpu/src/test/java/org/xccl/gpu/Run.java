package org.xccl.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;

/** A finished command. */
record Run(int status, String output) {
  static Run of(Object... command) {
    return with(Map.of(), command);
  }

  static Run with(Map<String, String> environment, Object... command) {
    ProcessBuilder builder =
        new ProcessBuilder(Arrays.stream(command).map(String::valueOf).toList());
    builder.environment().putAll(environment);
    try {
      Process process = builder.redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      return new Run(process.onExit().join().exitValue(), output);
    } catch (IOException e) {
      return new Run(127, e.toString());
    }
  }

  /** The output of a command that must have succeeded. */
  String succeeded() {
    assertThat(status).as(output).isZero();
    return output;
  }
}
