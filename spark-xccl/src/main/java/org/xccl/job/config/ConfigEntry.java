package org.xccl.job.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.spark.network.util.JavaUtils;
import org.xccl.CommunicatorOptions;
import org.xccl.common.Preconditions;

/**
 * One {@code spark.xccl} setting. All of them are declared here, and docs/settings.md is made from
 * these declarations.
 *
 * @param byDefault the default as a user would write it, or in words where it depends on the job
 */
public record ConfigEntry<V>(
    String key, Class<V> type, Function<String, V> parser, String byDefault, String meaning) {
  static final String PREFIX = "spark.xccl.";

  public static final ConfigEntry<String> BACKEND =
      new ConfigEntry<>(
          PREFIX + "backend",
          String.class,
          ConfigEntry::parseBackend,
          "auto",
          "`cpu`, `nccl`, or the path of a plugin's library on the executors. For your own"
              + " functions `auto` is `nccl` when executors have GPUs, and GPUs without a usable"
              + " NCCL is an error. Otherwise, and for the estimators, it is `cpu`.");
  public static final ConfigEntry<Integer> RANKS =
      count(
          "ranks",
          "[as many as can be had](jobs.md#how-many-ranks)",
          "The number of ranks. Set it for results that repeat to the last bit.");
  public static final ConfigEntry<Integer> MIN_RANKS =
      count("minRanks", "1", "The fewest ranks that a job starts with, unless `ranks` is set.");
  public static final ConfigEntry<Integer> RANKS_PER_EXECUTOR =
      count(
          "ranksPerExecutor",
          "as many as fit",
          "The most ranks in one executor. Unless `ranks` is set, each executor gets this many.");
  public static final ConfigEntry<Integer> MAX_ATTEMPTS =
      count(
          "maxAttempts",
          "1 for your functions, 3 for the library's own work",
          "How often a job may run in all when executors or links are lost. An exception in your"
              + " code is never retried.");
  public static final ConfigEntry<Duration> TIMEOUT =
      limit(
          "timeout",
          CommunicatorOptions.defaults().timeout(),
          "The longest that one collective may take, waiting for slower ranks included. It also"
              + " limits how long a rank may be silent while finished ranks wait for it.");
  public static final ConfigEntry<Duration> START_TIMEOUT =
      limit(
          "startTimeout",
          CommunicatorOptions.defaults().startTimeout(),
          "The longest that getting slots and meeting may take. Time queued behind this library's"
              + " earlier jobs does not count.");
  public static final ConfigEntry<Duration> KEEP_ALIVE =
      new ConfigEntry<>(
          PREFIX + "keepAlive",
          Duration.class,
          ConfigEntry::parseDuration,
          "60s",
          "How long executors keep an idle communicator for the next job. With 0, each job makes"
              + " its own.");
  public static final ConfigEntry<Ports> PORTS =
      new ConfigEntry<>(
          PREFIX + "ports",
          Ports.class,
          Ports::parse,
          "any free port",
          "A range such as `40000-40100` to listen on. A host needs one port for each of its ranks,"
              + " and one more.");
  public static final ConfigEntry<Boolean> SHARED_MEMORY =
      flag("sharedMemory", true, "With `false`, ranks on one host use TCP too.");
  public static final ConfigEntry<Boolean> ALLOW_UNENCRYPTED =
      flag(
          "allowUnencrypted",
          false,
          "Lets NCCL or a plugin send data between hosts in the clear, although Spark encrypts its"
              + " own traffic.");
  public static final ConfigEntry<String> TIMELINE =
      new ConfigEntry<>(
          PREFIX + "timeline",
          String.class,
          text -> text,
          "none",
          "A folder, on any Hadoop file system, in which each job writes a trace of its collectives"
              + " for Perfetto.");
  public static final ConfigEntry<Boolean> FALLBACK =
      flag(
          "fallback",
          true,
          "Where Spark lacks an internal that the library needs, an estimator warns and runs the"
              + " stock fit. With `false` that is an error.");

  static final List<ConfigEntry<?>> ALL =
      List.of(
          BACKEND,
          RANKS,
          MIN_RANKS,
          RANKS_PER_EXECUTOR,
          MAX_ATTEMPTS,
          TIMEOUT,
          START_TIMEOUT,
          KEEP_ALIVE,
          PORTS,
          SHARED_MEMORY,
          ALLOW_UNENCRYPTED,
          TIMELINE,
          FALLBACK);

  public record Ports(int first, int last) implements Serializable {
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

  public V parse(String text) {
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(key + " cannot be \"" + text + "\". " + e.getMessage(), e);
    }
  }

  static ConfigEntry<?> named(String key) {
    return ALL.stream()
        .filter(entry -> entry.key.equals(key))
        .findAny()
        .orElseThrow(() ->
            new IllegalArgumentException(
                "There is no setting "
                    + key
                    + ". "
                    + suggest(key, ALL.stream().map(ConfigEntry::key).toList())));
  }

  private static String suggest(String wrong, List<String> right) {
    return "Did you mean "
        + Collections.min(
            right,
            Comparator.comparing(
                each -> LevenshteinDistance.getDefaultInstance().apply(each, wrong)))
        + "?";
  }

  private static String parseBackend(String text) {
    List<String> names = List.of("auto", "cpu", "nccl");
    if (!names.contains(text) && !text.contains("/") && !text.contains(".")) {
      throw new IllegalArgumentException(
          "Give auto, cpu, nccl or a plugin's path. "
              + suggest(text.toLowerCase(Locale.ROOT), names));
    }
    return text;
  }

  /** As for Spark's own timeouts, a bare number is seconds. */
  private static Duration parseDuration(String text) {
    Duration duration =
        Duration.ofMillis(JavaUtils.timeStringAsMs(text.matches("\\d+") ? text + "s" : text));
    if (duration.isNegative()) {
      throw new IllegalArgumentException("It cannot be negative.");
    }
    return duration;
  }

  private static ConfigEntry<Integer> count(String name, String byDefault, String meaning) {
    return new ConfigEntry<>(
        PREFIX + name,
        Integer.class,
        text -> {
          if (!text.matches("0*[1-9]\\d{0,8}")) {
            throw new IllegalArgumentException("Give a whole number from 1.");
          }
          return Integer.valueOf(text);
        },
        byDefault,
        meaning);
  }

  private static ConfigEntry<Duration> limit(String name, Duration byDefault, String meaning) {
    return new ConfigEntry<>(
        PREFIX + name,
        Duration.class,
        text -> Preconditions.positive(parseDuration(text), "It"),
        byDefault.toMinutes() + "min",
        meaning);
  }

  private static ConfigEntry<Boolean> flag(String name, boolean byDefault, String meaning) {
    return new ConfigEntry<>(
        PREFIX + name,
        Boolean.class,
        text -> {
          if (!text.matches("(?i)true|false")) {
            throw new IllegalArgumentException("Give true or false.");
          }
          return Boolean.valueOf(text);
        },
        Boolean.toString(byDefault),
        meaning);
  }
}
