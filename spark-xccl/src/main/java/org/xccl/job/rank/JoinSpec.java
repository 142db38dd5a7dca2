package org.xccl.job.rank;

import java.io.Serializable;
import java.time.Duration;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.placement.Placement;

/** What the driver tells a task about the communicator that it is to join. */
public record JoinSpec(
    String application,
    String backend,
    Duration timeout,
    Duration startTimeout,
    Duration keepAlive,
    TransportOptions transport,
    int ranksPerExecutor,
    boolean allowUnencrypted)
    implements Serializable {
  public static JoinSpec of(SparkContext context, Placement placement, JobConfig config) {
    SparkConf conf = context.getConf();
    boolean encrypted =
        conf.getBoolean("spark.ssl.rpc.enabled", false)
            || conf.getBoolean("spark.network.crypto.enabled", false)
            || conf.getBoolean("spark.authenticate.enableSaslEncryption", false);
    return new JoinSpec(
        context.applicationId(),
        placement.backend(),
        config.timeout(),
        config.startTimeout(),
        config.valueOf(ConfigEntry.KEEP_ALIVE),
        new TransportOptions(
            config.get(ConfigEntry.PORTS).orElse(null),
            config.valueOf(ConfigEntry.SHARED_MEMORY),
            encrypted),
        config.get(ConfigEntry.RANKS_PER_EXECUTOR).orElse(Integer.MAX_VALUE),
        config.valueOf(ConfigEntry.ALLOW_UNENCRYPTED));
  }

  boolean isOnCpu() {
    return backend.equals("cpu");
  }
}
