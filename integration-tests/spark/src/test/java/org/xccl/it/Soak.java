package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.UnixOperatingSystemMXBean;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;
import org.xccl.job.RankFunction;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;
import scala.Tuple2;

/**
 * Runs many jobs over random lineages on two executors, first clean ones and then ones that are
 * harmed at a random moment, and prints what came of them as JSON lines. It exits with 1 on a hang
 * or a wrong result.
 *
 * <p>Arguments: the number of clean jobs, the number of harmed ones, a seed, and "dynamic" or
 * "fixed". A dynamic cluster has dynamic allocation, speculation, and other jobs in a third
 * executor.
 */
final class Soak {
  private enum Harm {
    KILL,
    STOP_BRIEFLY,
    STOP_PAST_THE_DEADLINE,
    CANCEL
  }

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int STEPS = 30;
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private final TestCluster cluster;
  private final Random random;

  /** About how long a job takes. */
  private final int jobMillis;

  private final AtomicLong speculativeTasks = new AtomicLong();
  private final AtomicLong otherJobs = new AtomicLong();

  private Soak(long seed, boolean dynamic) {
    random = new Random(seed);
    jobMillis = dynamic ? 1000 : 300;
    cluster =
        (dynamic ? dynamicCluster() : TestCluster.executors(2, 1))
            .with("spark.ui.retainedJobs", "10")
            .with("spark.ui.retainedStages", "10")
            .with("spark.worker.cleanup.enabled", "true");
    if (dynamic) {
      cluster
          .context()
          .sc()
          .addSparkListener(
              new SparkListener() {
                @Override
                public void onTaskStart(SparkListenerTaskStart start) {
                  speculativeTasks.addAndGet(start.taskInfo().speculative() ? 1 : 0);
                }
              });
      var unused = Ranks.inBackground(this::runOtherJobs);
    }
  }

  private static TestCluster dynamicCluster() {
    return TestCluster.hosts(3, 1)
        .withDynamicAllocation()
        .with("spark.dynamicAllocation.executorIdleTimeout", "5s")
        .with("spark.speculation", "true")
        .with("spark.speculation.quantile", "0.5")
        .with("spark.speculation.task.duration.threshold", "100ms");
  }

  private Void runOtherJobs() {
    while (true) {
      // The harm that is meant for our jobs reaches these too.
      if (catchThrowable(() -> cluster.numbers(2, 2).foreach(n -> Ranks.pause(40L + 80L * n)))
          == null) {
        otherJobs.incrementAndGet();
      }
      Ranks.pause(100);
    }
  }

  public static void main(String[] args) {
    Soak soak = new Soak(Long.parseLong(args[2]), args[3].equals("dynamic"));
    try {
      soak.clean(Integer.parseInt(args[0]));
      soak.harmed(Integer.parseInt(args[1]));
    } catch (RuntimeException | AssertionError e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  /** Half of the jobs make their own communicator, and half use TCP. */
  private XcclJob<long[]> job(RandomLineage input) {
    cluster.session().conf().set("spark.xccl.keepAlive", random.nextBoolean() ? "0" : "60s");
    cluster.session().conf().set("spark.xccl.sharedMemory", random.nextBoolean());
    XcclJob<long[]> job = SparkXccl.over(input.rows(), cluster.session()).ranks(2);
    return random.nextBoolean() ? job.evenShares() : job;
  }

  /** Leaves a buffer and a stream open, for the end of the lease to free. */
  private static RankFunction<long[], Boolean> sums(int pauseMillis) {
    return (comm, rows) -> {
      XcclBuffer buffer = comm.allocate(ElementType.INT64, 50_000);
      XcclStream stream = comm.newStream();
      long[] values = new long[50_000];
      boolean right = true;
      for (int step = 0; step < STEPS; step++) {
        long base = step;
        Arrays.setAll(values, i -> base + i + comm.rank());
        buffer.copyFrom(XcclBuffer.of(values));
        comm.allReduce(buffer, buffer, ReduceOp.SUM, stream);
        stream.synchronize();
        XcclBuffer.of(values).copyFrom(buffer);
        right &=
            RandomLineage.isWhole(comm, rows)
                && IntStream.range(0, values.length).allMatch(i -> values[i] == 2 * (base + i) + 1);
        Thread.sleep(pauseMillis);
      }
      return right;
    };
  }

  private void clean(int jobs) {
    for (int done = 1; done <= jobs; done++) {
      try (RandomLineage input = new RandomLineage(cluster, random)) {
        assertThat(job(input).run(sums(0))).as("%s", input).containsExactly(true, true);
      }
      if (done % Math.max(1, jobs / 5) == 0) {
        SparkXccl.releaseCommunicators(cluster.context().sc());
        Map<String, Long> driver = holdings();
        Map<String, Map<String, Long>> executors =
            cluster
                .numbers(8, 8)
                .mapToPair(unused -> new Tuple2<>(SparkEnv.get().executorId(), holdings()))
                .collectAsMap();
        print(Map.of("cleanJobs", done, "driver", driver, "executors", new TreeMap<>(executors)));
      }
    }
  }

  private static Map<String, Long> holdings() {
    System.gc();
    Ranks.pause(300); // Spark's own cleaner works on what the collection found
    System.gc();
    File shared = new File("/dev/shm");
    return new TreeMap<>(
        Map.of(
            "threads",
            (long) ManagementFactory.getThreadMXBean().getThreadCount(),
            "xcclThreads",
            Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("xccl-"))
                .count(),
            "descriptors",
            ManagementFactory.getPlatformMXBean(UnixOperatingSystemMXBean.class)
                .getOpenFileDescriptorCount(),
            "sharedKiB",
            (shared.getTotalSpace() - shared.getFreeSpace()) >> 10,
            "heapKiB",
            ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 10));
  }

  private void harmed(int jobs) {
    Map<String, Integer> outcomes = new TreeMap<>();
    Map<Harm, Long> slowestFailures = new TreeMap<>();
    for (int done = 0; done < jobs; done++) {
      List<Long> pids =
          SparkXccl.over(cluster.context().emptyRDD()).ranks(2).run((comm, rows) -> Ranks.pid());
      RandomLineage input = new RandomLineage(cluster, random);
      Harm harm = Harm.values()[random.nextInt(Harm.values().length)];
      int attempts = 1 + random.nextInt(2);
      XcclJob<long[]> job =
          job(input).timeout(TIMEOUT).startTimeout(Duration.ofSeconds(30)).maxAttempts(attempts);
      CompletableFuture<List<Boolean>> result = Ranks.inBackground(() -> job.run(sums(5)));
      CompletableFuture<Long> ended = result.handle((value, failure) -> System.nanoTime());
      Ranks.pause(random.nextInt(jobMillis));
      long start = System.nanoTime();
      inflict(harm, pids.get(random.nextInt(2)));
      try {
        assertThat(result.orTimeout(2, TimeUnit.MINUTES).join())
            .as("%s", input)
            .containsExactly(true, true);
        outcomes.merge(harm + ", right result", 1, Integer::sum);
      } catch (CompletionException e) {
        assertThat(e.getCause()).as("after %s", harm).isInstanceOf(XcclJobException.class);
        outcomes.merge(
            harm
                + ", "
                + e.getCause()
                    .getMessage()
                    .replaceAll("(?s)\\s*[(:].*", "")
                    .replaceAll("\\d+", "N"),
            1,
            Integer::sum);
        slowestFailures.merge(
            harm, attempts == 1 ? (ended.join() - start) / 1_000_000 : 0, Math::max);
      } finally {
        input.close();
      }
    }
    print(
        Map.of(
            "harmedJobs",
            jobs,
            "outcomes",
            outcomes,
            "longestMillisToAnError",
            slowestFailures,
            "speculativeTasks",
            speculativeTasks,
            "otherJobs",
            otherJobs));
  }

  private void inflict(Harm harm, long pid) {
    switch (harm) {
      case KILL -> {
        Ranks.signal("KILL", pid);
        Ranks.await(() -> ProcessHandle.of(pid).isEmpty());
      }
      case CANCEL -> cluster.context().cancelAllJobs();
      case STOP_BRIEFLY, STOP_PAST_THE_DEADLINE -> {
        Ranks.signal("STOP", pid);
        Ranks.pause(harm == Harm.STOP_BRIEFLY ? random.nextInt(1000) : TIMEOUT.toMillis() + 500);
        Ranks.signal("CONT", pid);
      }
    }
  }

  private static void print(Map<String, ?> line) {
    System.out.println(JSON.valueToTree(new TreeMap<>(line)).toString());
  }
}
