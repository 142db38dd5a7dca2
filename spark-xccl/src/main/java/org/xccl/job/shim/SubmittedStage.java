package org.xccl.job.shim;

import java.io.Serializable;
import java.util.Collection;
import java.util.Collections;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.apache.spark.FutureAction;
import org.apache.spark.JavaFutureActionWrapper;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.jspecify.annotations.Nullable;
import scala.runtime.AbstractFunction0;
import scala.runtime.AbstractFunction1;
import scala.runtime.AbstractFunction2;
import scala.runtime.BoxedUnit;

/**
 * On the driver: a running Spark job of one stage, whose tasks each yield one value or null. Unlike
 * Spark's {@code collectAsync}, it has each value as soon as its task has ended.
 */
public final class SubmittedStage<R> {
  private final Queue<R> values = new ConcurrentLinkedQueue<>();
  private final JavaFutureAction<Object> job;

  @SuppressWarnings("unchecked")
  public SubmittedStage(JavaRDD<R> stage) {
    Object action =
        ScalaBridge.call(
            stage.context(),
            "submitJob",
            stage.rdd(),
            new FirstValue<R>(),
            ScalaBridge.toSeq(IntStream.range(0, stage.getNumPartitions())),
            new AbstractFunction2<Object, @Nullable R, BoxedUnit>() {
              @Override
              public BoxedUnit apply(Object partition, @Nullable R value) {
                Optional.ofNullable(value).ifPresent(values::add);
                return BoxedUnit.UNIT;
              }
            },
            new AbstractFunction0<Object>() {
              @Override
              public Object apply() {
                return BoxedUnit.UNIT;
              }
            });
    job =
        new JavaFutureActionWrapper<>(
            (FutureAction<Object>) action,
            new AbstractFunction1<>() {
              @Override
              public Object apply(Object result) {
                return result;
              }
            });
  }

  public JavaFutureAction<?> job() {
    return job;
  }

  public int jobId() {
    return job.jobIds().get(0);
  }

  /** The values so far that are not null, in the order of their arrival. */
  public Collection<R> values() {
    return Collections.unmodifiableCollection(values);
  }

  private static final class FirstValue<R>
      extends AbstractFunction1<scala.collection.Iterator<R>, R> implements Serializable {
    private static final long serialVersionUID = 1;

    @Override
    public R apply(scala.collection.Iterator<R> values) {
      return values.next();
    }
  }
}
