package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.io.ArrayWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.SequenceFileOutputFormat;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.ml.feature.LabeledPoint;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.ReduceOp;
import org.xccl.common.Iterators;
import org.xccl.job.RankFunction;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJob;
import org.xccl.job.shim.ScalaBridge;
import scala.Tuple2;

/** A source that refills one object for every row gives the rows that a streaming pass sees. */
final class RefilledRowsTest {
  @RegisterExtension static final TestCluster CLUSTER = TestCluster.executors(2, 1);

  private static final long SUM = 4950;

  /** It has no {@code hashCode} of its own. */
  public static final class Bean implements Serializable {
    private static final long serialVersionUID = 1;
    private long value;

    public long getValue() {
      return value;
    }

    public void setValue(long value) {
      this.value = value;
    }
  }

  /** It might hold memory outside the heap, and no serializer takes it. */
  static final class Unserializable implements AutoCloseable {
    long value;

    @Override
    public void close() {}
  }

  static class Base {
    double inherited;
  }

  /** Java's serial form would lose both numbers. */
  static final class Derived extends Base implements Serializable {
    private static final long serialVersionUID = 1;
    transient double unsaved;
    final List<Derived> neighbours = new ArrayList<>();
  }

  record Halved(double value) implements Serializable {
    Halved {
      value /= 2;
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // the array is what is refilled
  record HalvedBesideAnArray(double value, double[] values) implements Serializable {
    HalvedBesideAnArray {
      value /= 2;
    }
  }

  /** One of twenty objects that all refer to each other. */
  static Derived inAClique(double number) {
    List<Derived> all = Stream.generate(Derived::new).limit(20).toList();
    all.forEach(each -> each.neighbours.addAll(all));
    all.get(0).inherited = number / 2;
    all.get(0).unsaved = number / 2;
    return all.get(0);
  }

  @SuppressWarnings("ArrayRecordComponent") // the array is what is refilled
  record AroundAnArray(double[] values) implements Serializable {}

  record Immutable(long value, String text) {}

  public static final class Ints extends ArrayWritable {
    public Ints() {
      super(IntWritable.class);
    }
  }

  /** The numbers below 100 in one array, which is wrapped anew for each. */
  private static <T> JavaRDD<T> refilled(Function<double[], T> wrap) {
    return CLUSTER
        .numbers(100, 2)
        .mapPartitions(numbers -> {
          double[] one = new double[1];
          return Iterators.map(
              numbers,
              number -> {
                one[0] = number;
                return apply(wrap, one);
              });
        });
  }

  private static <A, B> B apply(Function<A, B> function, A argument) {
    try {
      return function.call(argument);
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private static <T> void assertSums(XcclJob<T> job, Function<T, Number> read) {
    RankFunction<T, Long> sum =
        (comm, rows) ->
            Ranks.total(comm, Ranks.list(rows).stream().map(row -> apply(read, row)).toList());
    assertThat(job.run(sum)).containsOnly(SUM);
  }

  private static <T> void assertSums(JavaRDD<T> rows, Function<T, Number> read) {
    assertSums(SparkXccl.over(rows), read);
  }

  private static Iterator<Bean> oneBean(Iterator<? extends Number> numbers) {
    Bean bean = new Bean();
    return Iterators.map(
        numbers,
        number -> {
          bean.value = number.longValue();
          return bean;
        });
  }

  @Test
  void oneArrayInsideAnyWrapper() {
    assertSums(refilled(one -> one), row -> row[0]);
    assertSums(refilled(AroundAnArray::new), row -> row.values[0]);
    assertSums(refilled(one -> new Tuple2<>("key", one)), row -> row._2()[0]);
    assertSums(refilled(one -> new double[][] {one}), row -> row[0][0]);
    assertSums(refilled(one -> new ArrayList<>(List.of(one))), row -> row.get(0)[0]);
    assertSums(
        refilled(one -> new LabeledPoint(0, Vectors.dense(one))), row -> row.features().apply(0));
    assertSums(
        refilled(one -> RowFactory.create("text", null, Vectors.sparse(3, new int[] {1}, one))),
        row -> row.<Vector>getAs(2).apply(1));
    assertSums(
        refilled(one ->
            RowFactory.create(ScalaBridge.call(scala.Predef$.MODULE$, "wrapDoubleArray", one))),
        row -> row.<Double>getList(0).get(0));
    assertThat(Arrays.stream(SparkXccl.allGather(refilled(one -> one))).sum()).isEqualTo(SUM);
    assertThat(SparkXccl.allReduce(refilled(one -> one), ReduceOp.SUM)).containsExactly(SUM);
  }

  @Test
  void aCopyIsTheSameRowOrAnError() {
    assertSums(
        SparkXccl.over(refilled(one -> inAClique(one[0])).coalesce(1)),
        row -> row.inherited + row.neighbours.get(1).neighbours.get(0).unsaved);
    assertSums(refilled(one -> new Halved(2 * one[0])), Halved::value);
    assertSums(refilled(one -> scala.Option.apply(one)), row -> row.get()[0]);
    assertSums(refilled(one -> new TreeMap<>(Map.of("key", one))), row -> row.get("key")[0]);
    assertThatThrownBy(() -> assertSums(refilled(one -> new HalvedBesideAnArray(1, one)), row -> 0))
        .hasMessageContainingAll("HalvedBesideAnArray", "constructor changes value");
  }

  @Test
  void oneBeanFromAnRddOrADataset() {
    assertSums(CLUSTER.numbers(100, 2).mapPartitions(RefilledRowsTest::oneBean), Bean::getValue);
    Dataset<Bean> beans =
        CLUSTER
            .session()
            .range(0, 100, 1, 2)
            .mapPartitions(
                (MapPartitionsFunction<Long, Bean>) RefilledRowsTest::oneBean,
                Encoders.bean(Bean.class));
    assertSums(SparkXccl.over(beans), Bean::getValue);
    assertSums(SparkXccl.over(beans.cache()), Bean::getValue);
    beans.unpersist(true);
  }

  @Test
  void oneBeanFromOurOwnMapPartitions() {
    JavaRDD<Bean> output =
        SparkXccl.over(CLUSTER.numbers(100, 2))
            .mapPartitions((comm, rows) -> oneBean(rows.iterator()));
    assertThat(output.map(Bean::getValue).reduce(Long::sum)).isEqualTo(SUM);
  }

  @Test
  void hadoopsWritables(@TempDir Path folder) throws IOException {
    Path file =
        Files.write(
            folder.resolve("lines"), IntStream.range(0, 100).mapToObj(Integer::toString).toList());
    var lines =
        CLUSTER
            .context()
            .hadoopFile(file.toString(), TextInputFormat.class, LongWritable.class, Text.class, 5);
    assertSums(lines.map(pair -> pair), pair -> Long.valueOf(pair._2().toString()));
    assertSums(
        SparkXccl.over(lines.values().coalesce(1)).evenShares(),
        line -> Long.valueOf(line.toString()));

    String sequences = folder.resolve("sequences").toString();
    CLUSTER
        .numbers(100, 2)
        .mapToPair(number -> {
          Ints ints = new Ints();
          ints.set(new Writable[] {new IntWritable(number)});
          return new Tuple2<>(NullWritable.get(), ints);
        })
        .saveAsHadoopFile(
            sequences, NullWritable.class, Ints.class, SequenceFileOutputFormat.class);
    assertSums(
        CLUSTER.context().sequenceFile(sequences, NullWritable.class, Ints.class).values(),
        ints -> ((IntWritable) ints.get()[0]).get());
  }

  @Test
  void aClassThatCannotBeCopiedWorksOnlyWhereThatIsSafe() {
    JavaRDD<Unserializable> rows =
        CLUSTER
            .numbers(100, 3)
            .map(number -> {
              Unserializable row = new Unserializable();
              row.value = number;
              return row;
            });
    assertThatThrownBy(() -> SparkXccl.over(rows).run((comm, own) -> 0))
        .hasMessageContainingAll(Unserializable.class.getName(), "copyRows(false)");
    assertSums(SparkXccl.over(rows).copyRows(false), row -> row.value);
    assertSums(CLUSTER.numbers(100, 3).map(number -> new Immutable(number, "")), Immutable::value);
  }

  @Test
  void aUsersCacheGivesWhatSparkReadsFromIt() {
    JavaRDD<double[]> cached = refilled(one -> one).cache();
    cached.count();
    double sparks = cached.map(row -> row[0]).reduce(Double::sum);
    assertThat(SparkXccl.over(cached).aggregate(1, (sums, row) -> sums[0] += row[0]))
        .containsExactly(sparks);
    cached.unpersist(true);
  }
}
