package org.xccl.it;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.MiniYARNCluster;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/**
 * A resource manager and two node managers in this JVM, whose containers are real processes. Their
 * logs stay under target/test/data/yarn.
 *
 * <p>It is never stopped, which takes half a minute: it ends with this JVM, and the containers with
 * the PID namespace that bin/java makes.
 */
final class YarnCluster {
  /** What Spark adds to the heap when it asks for a small container. */
  private static final int OVERHEAD_MIB = 384;

  private static final int MASTER_MIB = 512;
  private static final int EXECUTOR_MIB = 640;

  /** Room for the application master and an executor, but not for two executors. */
  private static final int NODE_MIB = MASTER_MIB + EXECUTOR_MIB + 2 * OVERHEAD_MIB;

  /** Containers live for seconds, so they start sooner without the optimising compiler. */
  private static final String JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private final MiniYARNCluster yarn = new MiniYARNCluster("yarn", 2, 1, 1);
  private final Path hadoopConf;
  private final Path staging;

  YarnCluster(Path folder) throws IOException {
    hadoopConf = Files.createDirectory(folder.resolve("conf"));
    staging = folder.resolve("staging");
    yarn.init(configuration());
    yarn.start();
    try (Writer site = Files.newBufferedWriter(hadoopConf.resolve("yarn-site.xml"))) {
      yarn.getConfig().writeXml(site);
    }
  }

  private static YarnConfiguration configuration() {
    YarnConfiguration conf = new YarnConfiguration();
    conf.setInt(YarnConfiguration.YARN_MINICLUSTER_NM_PMEM_MB, NODE_MIB);
    conf.setInt(YarnConfiguration.RM_SCHEDULER_MINIMUM_ALLOCATION_MB, 128);
    conf.setInt(YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, 100);
    conf.set(YarnConfiguration.NM_ENV_WHITELIST, "JAVA_HOME,SPARK_LOCAL_IP,OPENBLAS_NUM_THREADS");
    // A nearly full disk would take the nodes out of service.
    conf.setBoolean(YarnConfiguration.NM_DISK_HEALTH_CHECK_ENABLE, false);
    conf.set("yarn.scheduler.capacity.root.queues", "default");
    conf.setInt("yarn.scheduler.capacity.root.default.capacity", 100);
    return conf;
  }

  /** Runs spark-submit until the application ends, and fails unless it succeeded. */
  void submit(List<String> arguments) {
    List<String> command =
        new ArrayList<>(
            Programs.java(hadoopConf, "org.apache.spark.deploy.SparkSubmit", "--master", "yarn"));
    for (String setting :
        List.of(
            "spark.yarn.jars=local:" + System.getenv("SPARK_HOME") + "/jars/*",
            "spark.yarn.stagingDir=" + staging.toUri(),
            "spark.yarn.maxAppAttempts=1",
            "spark.ui.enabled=false",
            "spark.yarn.am.memory=" + MASTER_MIB + "m",
            "spark.driver.memory=" + MASTER_MIB + "m",
            "spark.executor.memory=" + EXECUTOR_MIB + "m",
            "spark.yarn.am.extraJavaOptions=" + JAVA_OPTIONS,
            "spark.driver.extraJavaOptions=" + JAVA_OPTIONS,
            "spark.executor.extraJavaOptions=" + JAVA_OPTIONS)) {
      command.addAll(List.of("--conf", setting));
    }
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("HADOOP_CONF_DIR", hadoopConf.toString());
    Programs.run(builder);
  }

  /** Ends what a failed test left running, so that the next one has the whole cluster. */
  void killApplications() throws YarnException {
    ResourceManager manager = yarn.getResourceManager();
    for (ApplicationId id : manager.getRMContext().getRMApps().keySet()) {
      manager.getClientRMService().forceKillApplication(KillApplicationRequest.newInstance(id));
    }
  }
}
