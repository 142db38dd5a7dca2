package org.xccl.job.input;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Date;
import java.util.Iterator;
import java.util.Set;
import java.util.UUID;
import org.apache.commons.lang3.ClassUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.serializer.SerializerInstance;
import org.jspecify.annotations.Nullable;
import org.xccl.job.shim.ScalaBridge;

/**
 * Copies each row before the next is read. A source may refill one object for every row, as
 * Hadoop's readers do, and stored references to it would all show the last row. Common classes are
 * copied directly, and the rest by Spark's serializer.
 */
public final class RowCopier<T> implements Iterator<T> {
  /** Deeper values go to the serializer, which copes with cycles. */
  private static final int MAX_DEPTH = 8;

  private static final Set<Class<?>> IMMUTABLE =
      Set.of(
          String.class,
          BigDecimal.class,
          BigInteger.class,
          UUID.class,
          scala.math.BigDecimal.class,
          scala.math.BigInt.class,
          scala.runtime.BoxedUnit.class);

  private interface Method {
    Object copy(RowCopier<?> copier, Object value, int depth);
  }

  private static final ClassValue<Method> METHODS =
      new ClassValue<>() {
        @Override
        protected Method computeValue(Class<?> type) {
          return methodFor(type);
        }
      };

  private final Iterator<T> rows;
  private @Nullable SerializerInstance serializer;
  private @Nullable Configuration hadoop;

  public RowCopier(Iterator<T> rows) {
    this.rows = rows;
  }

  @Override
  public boolean hasNext() {
    return rows.hasNext();
  }

  @Override
  @SuppressWarnings({"unchecked", "NullAway"}) // the copy is null only if the row is
  public T next() {
    return (T) copy(rows.next(), 0);
  }

  private @Nullable Object copy(@Nullable Object value, int depth) {
    if (value == null
        || value instanceof Double
        || value instanceof String
        || value instanceof Long
        || value instanceof Integer) {
      return value;
    }
    if (value instanceof double[] doubles) {
      return doubles.clone();
    }
    return METHODS.get(value.getClass()).copy(this, value, depth);
  }

  @SuppressWarnings("JavaUtilDate") // SQL rows hold its subclasses
  private static Method methodFor(Class<?> type) {
    if (IMMUTABLE.contains(type)
        || ClassUtils.isPrimitiveWrapper(type)
        || Enum.class.isAssignableFrom(type)
        || type.getPackageName().equals("java.time")) {
      return (copier, value, depth) -> value;
    }
    if (type.isArray()) {
      return type.getComponentType().isPrimitive()
          ? (copier, value, depth) -> copyPrimitives(value)
          : (copier, value, depth) ->
              depth == MAX_DEPTH
                  ? copier.copyBySerializer(value)
                  : copier.copyElements(((Object[]) value).clone(), depth);
    }
    if (Date.class.isAssignableFrom(type)) {
      return (copier, value, depth) -> ((Date) value).clone();
    }
    if (Writable.class.isAssignableFrom(type)
        && Arrays.stream(type.getDeclaredConstructors())
            .anyMatch(constructor -> constructor.getParameterCount() == 0)) {
      return (copier, value, depth) -> copier.copyWritable((Writable) value);
    }
    Composite composite = Composite.of(type);
    return (copier, value, depth) ->
        composite == null || depth == MAX_DEPTH
            ? copier.copyBySerializer(value)
            : composite.rebuild(value, copier.copyElements(composite.parts(value), depth));
  }

  @SuppressWarnings("SuspiciousSystemArraycopy")
  private static Object copyPrimitives(Object array) {
    int length = Array.getLength(array);
    Object copy = Array.newInstance(array.getClass().getComponentType(), length);
    System.arraycopy(array, 0, copy, 0, length);
    return copy;
  }

  /** Replaces each element with a copy. */
  private @Nullable Object[] copyElements(@Nullable Object[] elements, int depth) {
    for (int i = 0; i < elements.length; i++) {
      elements[i] = copy(elements[i], depth + 1);
    }
    return elements;
  }

  private Writable copyWritable(Writable value) {
    hadoop = hadoop == null ? new Configuration(false) : hadoop;
    Writable copy = ReflectionUtils.newInstance(value.getClass(), hadoop);
    try (DataOutputBuffer out = new DataOutputBuffer();
        DataInputBuffer in = new DataInputBuffer()) {
      value.write(out);
      in.reset(out.getData(), out.getLength());
      copy.readFields(in);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return copy;
  }

  private Object copyBySerializer(Object value) {
    serializer = serializer == null ? SparkEnv.get().serializer().newInstance() : serializer;
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      // A stream, since Kryo limits the size of what it serializes to a buffer.
      try (var stream = serializer.serializeStream(bytes)) {
        stream.writeObject(value, ScalaBridge.anyTag());
      }
      return serializer.deserialize(
          ByteBuffer.wrap(bytes.toByteArray()),
          Thread.currentThread().getContextClassLoader(),
          ScalaBridge.anyTag());
    } catch (Exception e) { // Scala throws IOException without declaring it
      throw new IllegalArgumentException(
          "The rows hold a "
              + value.getClass().getName()
              + ", which Spark's serializer cannot copy. Rows are copied as they are stored, since"
              + " their source may refill one object. Make the class Serializable or register it"
              + " with Kryo, or call copyRows(false) if every row is an object of its own. The"
              + " serializer said: "
              + e,
          e);
    }
  }
}
