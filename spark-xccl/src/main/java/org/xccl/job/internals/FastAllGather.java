package org.xccl.job.internals;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.unsafe.Platform;
import org.xccl.XcclException;
import org.xccl.mesh.Daemons;

/**
 * {@link BarrierTaskContext#allGather} in a millisecond. Spark looks for the answer once a second
 * and sleeps in between, but takes an interrupt of that sleep as a cue to look again.
 */
public final class FastAllGather {
  private static final long NUDGE_NANOS = 300_000;

  private static boolean timerReplaced;

  private FastAllGather() {}

  /**
   * Returns every task's message, or nothing if the time runs out. It throws if the task is killed.
   */
  public static Optional<List<String>> call(
      BarrierTaskContext context, String message, Duration limit) {
    Thread caller = Thread.currentThread();
    CompletableFuture<List<String>> answer = new CompletableFuture<>();
    Thread asker =
        Daemons.start(
            "rendezvous",
            () -> {
              try {
                answer.complete(List.of(context.allGather(message)));
              } catch (Throwable e) {
                answer.completeExceptionally(e);
              }
              LockSupport.unpark(caller);
            });
    for (long start = System.nanoTime(); !answer.isDone(); ) {
      context.killTaskIfInterrupted();
      long waited = System.nanoTime() - start;
      if (waited > TimeUnit.NANOSECONDS.convert(limit)) {
        return Optional.empty();
      }
      LockSupport.parkNanos(Math.min(NUDGE_NANOS + waited / 16, 20_000_000));
      if (asker.getState() == Thread.State.TIMED_WAITING) {
        asker.interrupt();
      }
    }
    try {
      return Optional.of(answer.join());
    } catch (CompletionException e) {
      context.killTaskIfInterrupted();
      throw new XcclException("The tasks could not meet: " + e.getCause(), e.getCause());
    }
  }

  /** On Spark 3.5, barrier calls start a timer that would keep a local-mode JVM from exiting. */
  public static synchronized void makeTimerDaemon() {
    try {
      Object holder = org.apache.spark.BarrierTaskContext$.MODULE$;
      for (Field field : holder.getClass().getDeclaredFields()) {
        if (field.getType() == java.util.Timer.class && !timerReplaced) {
          field.setAccessible(true);
          java.util.Timer old = (java.util.Timer) field.get(holder);
          overwrite(field, holder, new java.util.Timer("xccl-barrier-timer", true));
          old.cancel();
          timerReplaced = true;
        }
      }
    } catch (ReflectiveOperationException e) {
      throw ScalaBridge.unsupported(e);
    }
  }

  /** Scala 2.13 makes an object's fields static and final, and reflection cannot set those. */
  private static void overwrite(Field field, Object holder, Object value)
      throws ReflectiveOperationException {
    if (!Modifier.isStatic(field.getModifiers())) {
      field.set(holder, value);
      return;
    }
    Object unsafe = FieldUtils.readStaticField(Class.forName("sun.misc.Unsafe"), "theUnsafe", true);
    Platform.putObjectVolatile(
        ScalaBridge.call(unsafe, "staticFieldBase", field),
        (Long) ScalaBridge.call(unsafe, "staticFieldOffset", field),
        value);
  }
}
