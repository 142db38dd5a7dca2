package org.xccl.job.shim;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.Timer;
import java.util.WeakHashMap;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.BarrierCoordinator;
import org.apache.spark.BarrierTaskContext$;
import org.apache.spark.SparkContext;
import org.apache.spark.unsafe.Platform;

/**
 * On Spark 3.5, barrier mode starts timers whose threads would keep the driver's JVM from exiting.
 * This replaces them with daemon timers. Later releases have no such timers.
 */
public final class BarrierTimers {
  private static final Set<Object> REPLACED = Collections.newSetFromMap(new WeakHashMap<>());

  private BarrierTimers() {}

  /** Call it on the driver, before submitting a barrier stage. */
  public static synchronized void makeDaemons(SparkContext context) {
    try {
      if (context.isLocal()) {
        replaceIn(BarrierTaskContext$.MODULE$);
      }
      if (!timersOf(BarrierCoordinator.class).isEmpty()) {
        Object scheduler = context.taskScheduler();
        synchronized (scheduler) {
          MethodUtils.invokeMethod(scheduler, true, "maybeInitBarrierCoordinator");
          replaceIn(ScalaBridge.call(scheduler, "barrierCoordinator"));
        }
      }
    } catch (ReflectiveOperationException e) {
      throw MissingInternalException.of(e);
    }
  }

  private static List<Field> timersOf(Class<?> type) {
    return Arrays.stream(type.getDeclaredFields())
        .filter(field -> field.getType() == Timer.class)
        .toList();
  }

  private static void replaceIn(Object holder) throws ReflectiveOperationException {
    if (!REPLACED.add(holder)) {
      return;
    }
    // A lazy field is filled by its accessor, which would later overwrite ours.
    for (Method accessor : holder.getClass().getDeclaredMethods()) {
      if (accessor.getReturnType() == Timer.class && accessor.getParameterCount() == 0) {
        accessor.setAccessible(true);
        accessor.invoke(holder);
      }
    }
    for (Field field : timersOf(holder.getClass())) {
      field.setAccessible(true);
      Timer old = (Timer) field.get(holder);
      overwrite(field, holder, new Timer("xccl-barrier-timer", true));
      old.cancel();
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
