package org.xccl.examples;

import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Runs the example that the first argument names. */
public final class Examples {
  private record Example(
      String name, String summary, BiConsumer<JavaSparkContext, List<String>> body) {
    Example(String name, String summary, Consumer<JavaSparkContext> body) {
      this(name, summary, (spark, arguments) -> body.accept(spark));
    }
  }

  private static final List<Example> ALL =
      List.of(
          new Example(
              "logistic-regression",
              "all-reduces gradients in a loop, beside treeAggregate",
              LogisticRegressionExample::run),
          new Example(
              "all-gather",
              "classifies by nearest neighbours among every rank's rows",
              NearestNeighbourExample::run),
          new Example(
              "pipeline",
              "cross-validates an ML pipeline, on your own FILE if you name one",
              PipelineExample::run),
          new Example(
              "device-gradients",
              "computes and all-reduces gradients in GPU memory, on a stream",
              DeviceGradientExample::run));

  private Examples() {}

  public static void main(String[] args) {
    String name = args.length > 0 ? args[0] : ALL.get(0).name;
    Optional<Example> example = ALL.stream().filter(each -> each.name.equals(name)).findAny();
    if (example.isEmpty()) {
      System.out.println(
          (name.equals("help") ? "" : "There is no example named " + name + ". ")
              + "The examples:");
      ALL.forEach(each -> System.out.printf("  %-21s%s%n", each.name, each.summary));
      System.exit(name.equals("help") ? 0 : 2);
    }
    SparkConf conf = new SparkConf().setAppName(name).setIfMissing("spark.ui.enabled", "false");
    System.out.println("Starting Spark on " + conf.get("spark.master"));
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      example.get().body.accept(spark, Stream.of(args).skip(1).toList());
    } catch (UnusableFileException e) { // Spark has stopped by now, so nothing follows the message
      System.err.println(e.getMessage());
      System.exit(1);
    }
  }
}
