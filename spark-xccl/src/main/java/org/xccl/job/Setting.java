package org.xccl.job;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.network.util.JavaUtils;
import org.xccl.CommunicatorOptions;

/**
 * One {@code spark.xccl} setting. All of them are declared here, and listed in docs/settings.md.
 */
record Setting<V>(String key, Class<V> type, Function<String, V> parser) {
  static final String PREFIX = "spark.xccl.";

  static final Setting<String> BACKEND =
      new Setting<>(PREFIX + "backend", String.class, text -> text);
  static final Setting<Integer> RANKS = count("ranks");
  static final Setting<Integer> RANKS_PER_EXECUTOR = count("ranksPerExecutor");
  static final Setting<Integer> MAX_ATTEMPTS = count("maxAttempts");
  static final Setting<Duration> TIMEOUT = duration("timeout");
  static final Setting<Duration> START_TIMEOUT = duration("startTimeout");
  static final Setting<Ports> PORTS = new Setting<>(PREFIX + "ports", Ports.class, Ports::parse);
  static final Setting<Boolean> SHARED_MEMORY = flag("sharedMemory");
  static final Setting<Boolean> ALLOW_UNENCRYPTED = flag("allowUnencrypted");

  static final List<Setting<?>> ALL =
      List.of(
          BACKEND,
          RANKS,
          RANKS_PER_EXECUTOR,
          MAX_ATTEMPTS,
          TIMEOUT,
          START_TIMEOUT,
          PORTS,
          SHARED_MEMORY,
          ALLOW_UNENCRYPTED);

  record Ports(int first, int last) implements Serializable {
    static Ports parse(String text) {
      Matcher range = Pattern.compile("(\\d{1,5})\\s*-\\s*(\\d{1,5})").matcher(text);
      if (!range.matches()) {
        throw new IllegalArgumentException("Give a range, such as 40000-40100.");
      }
      var checked =
          CommunicatorOptions.defaults()
              .withPorts(Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)));
      return new Ports(checked.firstPort(), checked.lastPort());
    }
  }

  V parse(String text) {
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(key + " cannot be \"" + text + "\". " + e.getMessage(), e);
    }
  }

  private static Setting<Integer> count(String name) {
    return new Setting<>(
        PREFIX + name,
        Integer.class,
        text -> {
          if (!text.matches("0*[1-9]\\d{0,8}")) {
            throw new IllegalArgumentException("Give a whole number from 1.");
          }
          return Integer.valueOf(text);
        });
  }

  /** As for Spark's own timeouts, a bare number is seconds. */
  private static Setting<Duration> duration(String name) {
    return new Setting<>(
        PREFIX + name,
        Duration.class,
        text ->
            Checks.positive(
                Duration.ofMillis(
                    JavaUtils.timeStringAsMs(text.matches("\\d+") ? text + "s" : text)),
                "It"));
  }

  private static Setting<Boolean> flag(String name) {
    return new Setting<>(
        PREFIX + name,
        Boolean.class,
        text -> {
          if (!text.matches("(?i)true|false")) {
            throw new IllegalArgumentException("Give true or false.");
          }
          return Boolean.valueOf(text);
        });
  }
}
