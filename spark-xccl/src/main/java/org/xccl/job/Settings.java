package org.xccl.job;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.spark.SparkConf;
import org.apache.spark.resource.ResourceProfile;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** How to run one job: Spark's configuration, and over it what the job's own setters chose. */
record Settings(
    Map<String, Object> values,
    @Nullable String checkpointDir,
    @Nullable ResourceProfile profile,
    Consumer<Progress> listener) {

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
    return new Settings(values, null, null, progress -> {});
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
    return new Settings(changed, checkpointDir, profile, listener);
  }

  Settings without(Setting<?> setting) {
    Map<String, Object> rest = new HashMap<>(values);
    rest.remove(setting.key());
    return new Settings(rest, checkpointDir, profile, listener);
  }

  Settings withCheckpointDir(String path) {
    return new Settings(values, path, profile, listener);
  }

  Settings withProfile(ResourceProfile chosen) {
    return new Settings(values, checkpointDir, chosen, listener);
  }

  Settings withListener(Consumer<Progress> chosen) {
    return new Settings(values, checkpointDir, profile, chosen);
  }
}
