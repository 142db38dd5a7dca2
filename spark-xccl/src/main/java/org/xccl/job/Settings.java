package org.xccl.job;

import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.spark.SparkConf;
import org.apache.spark.resource.ResourceProfile;
import org.jspecify.annotations.Nullable;
import org.xccl.CommunicatorOptions;
import scala.Tuple2;

/** How to run one job: Spark's configuration, and over it what the job's own setters chose. */
record Settings(
    Map<String, Object> values,
    @Nullable String checkpointDir,
    @Nullable ResourceProfile profile,
    Consumer<Progress> listener) {

  /** Reads every setting, first from {@code overrides}, and refuses any that is unknown. */
  static Settings of(SparkConf conf, Function<String, Optional<String>> overrides) {
    for (Tuple2<String, String> entry : conf.getAllWithPrefix(Setting.PREFIX)) {
      checkKnown(Setting.PREFIX + entry._1());
    }
    Map<String, Object> values = new HashMap<>();
    for (Setting<?> setting : Setting.ALL) {
      overrides
          .apply(setting.key())
          .or(() -> Optional.ofNullable(conf.get(setting.key(), null)))
          .ifPresent(text -> values.put(setting.key(), setting.parse(text)));
    }
    return new Settings(values, null, null, progress -> {});
  }

  private static void checkKnown(String key) {
    List<String> known = Setting.ALL.stream().map(Setting::key).toList();
    if (!known.contains(key)) {
      String nearest =
          Collections.min(
              known,
              Comparator.comparing(
                  each -> LevenshteinDistance.getDefaultInstance().apply(each, key)));
      throw new IllegalArgumentException(
          "There is no setting " + key + ". Did you mean " + nearest + "?");
    }
  }

  <V> Optional<V> get(Setting<V> setting) {
    return Optional.ofNullable(values.get(setting.key())).map(setting.type()::cast);
  }

  Duration timeout() {
    return get(Setting.TIMEOUT).orElse(CommunicatorOptions.defaults().timeout());
  }

  Duration startTimeout() {
    return get(Setting.START_TIMEOUT).orElse(CommunicatorOptions.defaults().startTimeout());
  }

  <V> Settings with(Setting<V> setting, V value) {
    Map<String, Object> changed = new HashMap<>(values);
    changed.put(setting.key(), value);
    return new Settings(changed, checkpointDir, profile, listener);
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
