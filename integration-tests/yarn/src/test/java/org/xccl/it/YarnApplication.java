package org.xccl.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.xccl.it.ml.ComparedFit;
import org.xccl.job.Preflight;
import org.xccl.job.SparkXccl;

/**
 * The application that {@link YarnTest} submits. It writes what it sees to the file that its
 * argument names, since in cluster mode its output does not reach spark-submit.
 */
public final class YarnApplication {
  private record Rank(long total, String container, String nodeManager, boolean isOffClassPath)
      implements Serializable {}

  private YarnApplication() {}

  public static void main(String[] args) throws IOException {
    try (PrintStream out = new PrintStream(args[0], UTF_8);
        SparkSession spark = SparkSession.builder().getOrCreate()) {
      JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
      out.println("driver in a container: " + (System.getenv("CONTAINER_ID") != null));
      out.println("executors at first: " + executors(context));
      runJob(context, out);
      ComparedFit.check(spark);
      out.println("fit: as MLlib's");
      out.println(Preflight.check(context.sc()));
      if (context.getConf().getBoolean("spark.dynamicAllocation.enabled", false)) {
        Ranks.await(() -> executors(context) == 0);
        out.println("executors were let go");
      }
    }
  }

  private static void runJob(JavaSparkContext context, PrintStream out) {
    List<Rank> ranks =
        SparkXccl.over(context.parallelize(IntStream.range(0, 100).boxed().toList(), 4))
            .run((comm, rows) ->
                new Rank(
                    Ranks.total(comm, rows),
                    System.getenv("CONTAINER_ID"),
                    System.getenv("NM_PORT"),
                    ClassLoader.getSystemResource("org/xccl/job/SparkXccl.class") == null));
    out.println("total: " + ranks.stream().map(Rank::total).toList());
    out.println("containers: " + ranks.stream().map(Rank::container).distinct().count());
    out.println("node managers: " + ranks.stream().map(Rank::nodeManager).distinct().count());
    out.println("off Spark's class path: " + ranks.stream().allMatch(Rank::isOffClassPath));
  }

  /** Spark lists the driver among them. */
  private static int executors(JavaSparkContext context) {
    return context.sc().statusTracker().getExecutorInfos().length - 1;
  }
}
