package org.xccl.job;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * How to run one job: Spark's configuration, and over it what the job's own setters chose.
 *
 * @param sessionOptions all that is set on the SQL session, if the job has one
 */
record Settings(
    Map<String, Object> values,
    Map<String, String> sessionOptions,
    Set<Option> options,
    @Nullable String checkpointDir,
    @Nullable ResourceProfile profile,
    Consumer<Progress> listener) {
  /** Choices that only a job's setters make. */
  enum Option {
    EVEN_SHARES,
    WARM_START,
    DISTINCT_ROWS
  }

  /** Reads every setting, first from {@code overrides}, and refuses any that is unknown. */
  static Settings of(SparkConf conf, Map<String, String> overrides) {
    Map<String, String> texts = new HashMap<>();
    for (Tuple2<String, String> entry : conf.getAllWithPrefix(Setting.PREFIX)) {
      texts.put(Setting.PREFIX + entry._1(), entry._2());
    }
    texts.putAll(overrides);
    texts.keySet().removeIf(key -> !key.startsWith(Setting.PREFIX));
    Map<String, Object> values = new HashMap<>();
    texts.forEach((key, text) -> values.put(key, Setting.named(key).parse(text)));
    return new Settings(values, overrides, Set.of(), null, null, progress -> {});
  }

  <V> Optional<V> get(Setting<V> setting) {
    return Optional.ofNullable(values.get(setting.key())).map(setting.type()::cast);
  }

  /** For a setting that has a fixed default. */
  <V> V valueOf(Setting<V> setting) {
    return get(setting).orElseGet(() -> setting.parse(setting.byDefault()));
  }

  Duration timeout() {
    return valueOf(Setting.TIMEOUT);
  }

  Duration startTimeout() {
    return valueOf(Setting.START_TIMEOUT);
  }

  <V> Settings with(Setting<V> setting, V value) {
    Map<String, Object> changed = new HashMap<>(values);
    changed.put(setting.key(), value);
    return new Settings(changed, sessionOptions, options, checkpointDir, profile, listener);
  }

  Settings without(Setting<?> setting) {
    Map<String, Object> rest = new HashMap<>(values);
    rest.remove(setting.key());
    return new Settings(rest, sessionOptions, options, checkpointDir, profile, listener);
  }

  Settings withCheckpointDir(String path) {
    return new Settings(values, sessionOptions, options, path, profile, listener);
  }

  Settings withProfile(ResourceProfile chosen) {
    return new Settings(values, sessionOptions, options, checkpointDir, chosen, listener);
  }

  Settings withListener(Consumer<Progress> chosen) {
    return new Settings(values, sessionOptions, options, checkpointDir, profile, chosen);
  }

  boolean has(Option option) {
    return options.contains(option);
  }

  Settings with(Option option, boolean on) {
    Set<Option> changed = new HashSet<>(options);
    var unused = on ? changed.add(option) : changed.remove(option);
    return new Settings(values, sessionOptions, changed, checkpointDir, profile, listener);
  }

  /** As for Spark SQL's own files, what is set on the session overrides the application's. */
  Configuration hadoop(SparkContext context) {
    Configuration hadoop = new Configuration(context.hadoopConfiguration());
    sessionOptions.forEach(hadoop::set);
    return hadoop;
  }
}
