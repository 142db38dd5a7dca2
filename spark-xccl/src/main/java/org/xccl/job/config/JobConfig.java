package org.xccl.job.config;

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
import org.xccl.job.Progress;
import scala.Tuple2;

/**
 * How to run one job: Spark's configuration, and over it what the job's own setters chose.
 *
 * @param sessionOptions all that is set on the SQL session, if the job has one
 */
public record JobConfig(
    Map<String, Object> values,
    Map<String, String> sessionOptions,
    Set<Option> options,
    @Nullable String checkpointDir,
    @Nullable ResourceProfile profile,
    Consumer<Progress> listener) {
  /** Choices that only a job's setters make. */
  public enum Option {
    EVEN_SHARES,
    WARM_START,
    DISTINCT_ROWS
  }

  /** Reads every setting, first from {@code overrides}, and refuses any that is unknown. */
  public static JobConfig of(SparkConf conf, Map<String, String> overrides) {
    Map<String, String> texts = new HashMap<>();
    for (Tuple2<String, String> entry : conf.getAllWithPrefix(ConfigEntry.PREFIX)) {
      texts.put(ConfigEntry.PREFIX + entry._1(), entry._2());
    }
    texts.putAll(overrides);
    texts.keySet().removeIf(key -> !key.startsWith(ConfigEntry.PREFIX));
    Map<String, Object> values = new HashMap<>();
    texts.forEach((key, text) -> values.put(key, ConfigEntry.named(key).parse(text)));
    return new JobConfig(values, overrides, Set.of(), null, null, progress -> {});
  }

  public <V> Optional<V> get(ConfigEntry<V> entry) {
    return Optional.ofNullable(values.get(entry.key())).map(entry.type()::cast);
  }

  /** For a setting that has a fixed default. */
  public <V> V valueOf(ConfigEntry<V> entry) {
    return get(entry).orElseGet(() -> entry.parse(entry.byDefault()));
  }

  public Duration timeout() {
    return valueOf(ConfigEntry.TIMEOUT);
  }

  public Duration startTimeout() {
    return valueOf(ConfigEntry.START_TIMEOUT);
  }

  public <V> JobConfig with(ConfigEntry<V> entry, V value) {
    Map<String, Object> changed = new HashMap<>(values);
    changed.put(entry.key(), value);
    return new JobConfig(changed, sessionOptions, options, checkpointDir, profile, listener);
  }

  public JobConfig without(ConfigEntry<?> entry) {
    Map<String, Object> rest = new HashMap<>(values);
    rest.remove(entry.key());
    return new JobConfig(rest, sessionOptions, options, checkpointDir, profile, listener);
  }

  public JobConfig withCheckpointDir(String path) {
    return new JobConfig(values, sessionOptions, options, path, profile, listener);
  }

  public JobConfig withProfile(ResourceProfile chosen) {
    return new JobConfig(values, sessionOptions, options, checkpointDir, chosen, listener);
  }

  public JobConfig withListener(Consumer<Progress> chosen) {
    return new JobConfig(values, sessionOptions, options, checkpointDir, profile, chosen);
  }

  public boolean has(Option option) {
    return options.contains(option);
  }

  public JobConfig with(Option option, boolean on) {
    Set<Option> changed = new HashSet<>(options);
    var unused = on ? changed.add(option) : changed.remove(option);
    return new JobConfig(values, sessionOptions, changed, checkpointDir, profile, listener);
  }

  /** As for Spark SQL's own files, what is set on the session overrides the application's. */
  public Configuration hadoop(SparkContext context) {
    Configuration hadoop = new Configuration(context.hadoopConfiguration());
    sessionOptions.forEach(hadoop::set);
    return hadoop;
  }
}
