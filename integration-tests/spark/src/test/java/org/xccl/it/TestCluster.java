package org.xccl.it;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A Spark application for a test. It starts on first use; close it, or register it as a static
 * extension. A JVM holds only one at a time.
 */
public final class TestCluster implements AfterAllCallback, AutoCloseable {
  private final SparkConf conf;
  private SparkSession session;
  private LoopbackHosts hosts;

  private TestCluster(String master) {
    conf =
        new SparkConf()
            .setMaster(master)
            .setAppName("xccl test")
            .set("spark.ui.enabled", "false")
            .set("spark.sql.shuffle.partitions", "4")
            .set("spark.sql.warehouse.dir", Path.of("target", "warehouse").toUri().toString())
            .set("spark.deploy.maxExecutorRetries", "-1")
            .set("spark.xccl.fallback", "false");
  }

  /** Every task runs in this JVM. */
  public static TestCluster local(int cores) {
    return new TestCluster("local[" + cores + "]").withRollCallIfAsked(1);
  }

  /** Real executor JVMs. One that dies is replaced. */
  public static TestCluster executors(int count, int coresEach) {
    return new TestCluster("local-cluster[" + count + "," + coresEach + ",1024]")
        .withRollCallIfAsked(count);
  }

  /**
   * With {@code -Dxccl.dynamicAllocation=true} the suite runs on the launcher for dynamic
   * allocation. The cluster keeps its size, so that the same results are right.
   */
  private TestCluster withRollCallIfAsked(int executors) {
    return !Boolean.getBoolean("xccl.dynamicAllocation")
        ? this
        : withDynamicAllocation()
            .with("spark.dynamicAllocation.minExecutors", Integer.toString(executors))
            // Local mode has no allocation, but with this it refuses barrier stages too.
            .with(
                "spark.dynamicAllocation.testing",
                "" + conf.get("spark.master").startsWith("local["));
  }

  public TestCluster withDynamicAllocation() {
    return with("spark.dynamicAllocation.enabled", "true")
        .with("spark.dynamicAllocation.shuffleTracking.enabled", "true");
  }

  public static TestCluster at(String master) {
    return new TestCluster(master);
  }

  /** Executors with a host name each, on loopback. Spark speculates only on another host. */
  public static TestCluster hosts(int count, int coresEach) {
    LoopbackHosts hosts = new LoopbackHosts(count, coresEach);
    TestCluster cluster = new TestCluster(hosts.master());
    cluster.hosts = hosts;
    return cluster
        .with("spark.executor.cores", Integer.toString(coresEach))
        .with("spark.cores.max", Integer.toString(count * coresEach));
  }

  public static Path checkout() {
    return Path.of(System.getProperty("xccl.checkout")).normalize();
  }

  /** Sets part of the configuration, before the first use. */
  public TestCluster with(String key, String value) {
    conf.set(key, value);
    return this;
  }

  public synchronized SparkSession session() {
    if (session == null) {
      // Not in the constructor, which executors run too when they load a test's lambda.
      conf.setIfMissing("spark.executor.extraClassPath", System.getProperty("xccl.test.classes"));
      // Executors live for seconds, so they start sooner without the optimising compiler.
      conf.setIfMissing(
          "spark.executor.extraJavaOptions",
          "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC '-Dlog4j2.configurationFile="
              + checkout().resolve("integration-tests/conf/quiet-log4j2.properties")
              + "'");
      session = SparkSession.builder().config(conf).getOrCreate();
    }
    return session;
  }

  public JavaSparkContext context() {
    return JavaSparkContext.fromSparkContext(session().sparkContext());
  }

  /** The numbers from 0 up to {@code count}. */
  public JavaRDD<Integer> numbers(int count, int partitions) {
    return context()
        .parallelize(new ArrayList<>(IntStream.range(0, count).boxed().toList()), partitions);
  }

  @Override
  public synchronized void close() {
    if (session != null) {
      session.stop();
      session = null;
    }
    if (hosts != null) {
      hosts.close();
      hosts = null;
    }
  }

  @Override
  public void afterAll(ExtensionContext unused) {
    close();
  }
}
