package org.xccl.job.shim;

import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.rdd.RDD;
import org.xccl.XcclException;
import scala.Tuple2;
import scala.collection.Iterable;
import scala.reflect.ClassTag;
import scala.runtime.AbstractFunction1;
import scala.runtime.AbstractFunction2;

/** Crosses between Java's and Scala's types in ways that link on both Scala versions. */
public final class ScalaBridge {
  private ScalaBridge() {}

  /** The tag that Spark's Java API gives every element type. */
  @SuppressWarnings("unchecked")
  public static <T> ClassTag<T> anyTag() {
    return (ClassTag<T>) scala.reflect.ClassTag$.MODULE$.AnyRef();
  }

  /** A stage without input, in which each of {@code tasks} tasks returns one value. */
  public static <R> JavaRDD<R> stage(
      SparkContext context,
      int tasks,
      boolean isBarrier,
      org.apache.spark.api.java.function.Function0<R> body) {
    RDD<Integer> seed =
        JavaSparkContext.fromSparkContext(context)
            .parallelize(Collections.nCopies(tasks, 0), tasks)
            .rdd();
    Body<Integer, R> each = new Body<>(unused -> Collections.singleton(body.call()).iterator());
    return (isBarrier
            ? seed.barrier().<R>mapPartitions(each, false, anyTag())
            : seed.<R>mapPartitions(each, false, anyTag()))
        .toJavaRDD();
  }

  /** As in Spark's Java API, whose wrapper is a Scala closure that takes milliseconds to clean. */
  public static <T, R> JavaRDD<R> mapPartitions(
      JavaRDD<T> rdd, FlatMapFunction<Iterator<T>, R> function) {
    return rdd.rdd().<R>mapPartitions(new Body<>(function), false, anyTag()).toJavaRDD();
  }

  /** What a task does with its partition. Any serializer can carry its result. */
  public interface PartitionTask<T> extends Serializable {
    long[] run(TaskContext task, Iterator<T> rows);
  }

  /**
   * Runs a job over these partitions, and returns their results. It too has no closure to clean.
   */
  public static <T> List<long[]> runJob(JavaRDD<T> rdd, int[] partitions, PartitionTask<T> task) {
    Object wanted = toSeq(Arrays.stream(partitions));
    Object results =
        call(rdd.context(), "runJob", rdd.rdd(), new TaskBody<>(task), wanted, anyTag());
    return Arrays.stream((Object[]) results).map(long[].class::cast).toList();
  }

  static Object toSeq(IntStream numbers) {
    return toScala(numbers.boxed().iterator()).toList();
  }

  /** Calls a method whose signature differs between versions of Scala or Spark. */
  public static Object call(Object target, String method, Object... arguments) {
    try {
      return MethodUtils.invokeMethod(target, method, arguments);
    } catch (InvocationTargetException e) {
      return ExceptionUtils.rethrow(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw MissingInternalException.of(e);
    }
  }

  /** The same for a method to which later releases add parameters with default values. */
  static Object callWithDefaults(Object target, String method, Object... arguments) {
    List<Object> all = new ArrayList<>(List.of(arguments));
    while (true) {
      String nextDefault = method + "$default$" + (all.size() + 1);
      if (MethodUtils.getAccessibleMethod(target.getClass(), nextDefault) == null) {
        return call(target, method, all.toArray());
      }
      all.add(call(target, nextDefault));
    }
  }

  @SuppressWarnings("unchecked")
  public static <T> List<T> toList(Object seq) {
    List<T> list = new ArrayList<>();
    toJava(((Iterable<T>) seq).iterator()).forEachRemaining(list::add);
    return list;
  }

  public static <K, V> Map<K, V> toMap(scala.collection.Map<K, V> map) {
    Map<K, V> copy = new HashMap<>();
    ScalaBridge.<Tuple2<K, V>>toList(map).forEach(entry -> copy.put(entry._1(), entry._2()));
    return copy;
  }

  public static <T> Iterator<T> toJava(scala.collection.Iterator<T> items) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return items.hasNext();
      }

      @Override
      public T next() {
        return items.next();
      }
    };
  }

  /** The converters moved in Scala 2.13, but this older home exists in both. */
  @SuppressWarnings("deprecation")
  static <T> scala.collection.Iterator<T> toScala(Iterator<T> items) {
    return scala.collection.JavaConverters.asScalaIterator(items);
  }

  private static final class Body<T, R>
      extends AbstractFunction1<scala.collection.Iterator<T>, scala.collection.Iterator<R>>
      implements Serializable {
    private static final long serialVersionUID = 1;
    private final FlatMapFunction<Iterator<T>, R> function;

    Body(FlatMapFunction<Iterator<T>, R> function) {
      this.function = function;
    }

    @Override
    public scala.collection.Iterator<R> apply(scala.collection.Iterator<T> rows) {
      try {
        return toScala(function.call(toJava(rows)));
      } catch (Exception e) {
        throw e instanceof RuntimeException unchecked
            ? unchecked
            : new XcclException(e.toString(), e);
      }
    }
  }

  private static final class TaskBody<T>
      extends AbstractFunction2<TaskContext, scala.collection.Iterator<T>, long[]>
      implements Serializable {
    private static final long serialVersionUID = 1;
    private final PartitionTask<T> body;

    TaskBody(PartitionTask<T> body) {
      this.body = body;
    }

    @Override
    public long[] apply(TaskContext task, scala.collection.Iterator<T> rows) {
      return body.run(task, toJava(rows));
    }
  }
}
