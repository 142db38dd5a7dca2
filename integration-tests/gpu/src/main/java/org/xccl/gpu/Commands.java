package org.xccl.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.function.Function;

/**
 * A {@link Child}'s side of the conversation. A command is a line of words, and its answer a line
 * that starts with {@link #DONE} or {@link #REFUSED}. All other output is log.
 */
final class Commands {
  static final String DONE = "= ";
  static final String REFUSED = "! ";

  private Commands() {}

  /** Answers commands until the input ends. */
  static void serve(Function<List<String>, Object> handler) {
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(line -> System.out.println(answer(handler, line).replace('\n', ' ')));
  }

  @SuppressWarnings("CatchAndPrintStackTrace") // the output is the child's log
  private static String answer(Function<List<String>, Object> handler, String line) {
    try {
      return DONE + handler.apply(List.of(line.split(" ", -1)));
    } catch (Exception | AssertionError | LinkageError e) {
      e.printStackTrace();
      return REFUSED + e;
    }
  }
}
