package org.xccl.job;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** What the driver tells a task about the communicator that it is to join. */
record JoinSpec(
    String application,
    String backend,
    int ranks,
    Map<String, List<String>> gpuPools,
    Duration timeout,
    Duration startTimeout,
    Duration keepAlive,
    TransportOptions transport,
    int ranksPerExecutor,
    boolean allowUnencrypted)
    implements Serializable {
  static JoinSpec of(SparkContext context, Placement placement, Settings settings) {
    SparkConf conf = context.getConf();
    boolean encrypted =
        conf.getBoolean("spark.ssl.rpc.enabled", false)
            || conf.getBoolean("spark.network.crypto.enabled", false)
            || conf.getBoolean("spark.authenticate.enableSaslEncryption", false);
    return new JoinSpec(
        context.applicationId(),
        placement.backend(),
        placement.ranks(),
        placement.gpuPools(),
        settings.timeout(),
        settings.startTimeout(),
        settings.valueOf(Setting.KEEP_ALIVE),
        new TransportOptions(
            settings.get(Setting.PORTS).orElse(null),
            settings.valueOf(Setting.SHARED_MEMORY),
            encrypted),
        settings.get(Setting.RANKS_PER_EXECUTOR).orElse(Integer.MAX_VALUE),
        settings.valueOf(Setting.ALLOW_UNENCRYPTED));
  }

  boolean isOnCpu() {
    return backend.equals("cpu");
  }
}
