package org.xccl.job.input;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.StreamSupport;
import org.apache.commons.lang3.ClassUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.serializer.SerializerInstance;
import org.jspecify.annotations.Nullable;
import org.objenesis.ObjenesisStd;
import org.objenesis.instantiator.ObjectInstantiator;
import org.xccl.job.shim.ScalaBridge;

/**
 * Copies each row before the next is read. A source may refill one object for every row, as
 * Hadoop's readers do, and stored references to it would all show the last row.
 *
 * <p>Plain classes are copied field by field. That is much faster than serializing them, and keeps
 * what a serializer drops, such as transient fields. The other classes go through a serializer.
 */
public final class RowCopier<T> implements Iterator<T> {
  /** Deeper values go to a serializer, so that our own recursion cannot overflow the stack. */
  private static final int MAX_DEPTH = 100;

  /**
   * A composite that a row refers to twice is copied once only from this depth, which few rows
   * reach.
   */
  private static final int SHARED_COMPOSITE_DEPTH = 3;

  /** Classes whose objects never change, with their subclasses. Some are only in Spark SQL. */
  private static final Set<String> IMMUTABLE =
      Set.of(
          "java.lang.Class",
          "java.lang.Enum",
          "java.lang.String",
          "java.math.BigDecimal",
          "java.math.BigInteger",
          "java.util.UUID",
          "org.apache.avro.Schema",
          "org.apache.hadoop.conf.Configuration",
          "org.apache.spark.broadcast.Broadcast",
          "org.apache.spark.sql.types.DataType",
          "scala.Enumeration$Value",
          "scala.math.ScalaNumber",
          "scala.reflect.ClassTag");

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

  /** The copies made within the present row, so that shared parts and cycles stay as they are. */
  private IdentityHashMap<Object, Object> copies = new IdentityHashMap<>();

  private final Set<Class<?>> notForJava = new HashSet<>();
  private @Nullable SerializerInstance configured;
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
    copies = copies.isEmpty() ? copies : new IdentityHashMap<>(4);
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
    Object known = copies.isEmpty() ? null : copies.get(value);
    if (known != null) {
      return known;
    }
    return depth > MAX_DEPTH
        ? copyBySerializer(value)
        : METHODS.get(value.getClass()).copy(this, value, depth);
  }

  @SuppressWarnings("JavaUtilDate") // SQL rows hold its subclasses
  private static Method methodFor(Class<?> type) {
    if (isImmutable(type)) {
      return (copier, value, depth) -> value;
    } else if (type.isArray() && type.getComponentType().isPrimitive()) {
      return (copier, value, depth) -> copyPrimitives(value);
    } else if (type.isArray()) {
      return (copier, value, depth) ->
          copier.copyElements(copier.note(value, ((Object[]) value).clone()), depth);
    } else if (Date.class.isAssignableFrom(type)) {
      return (copier, value, depth) -> ((Date) value).clone();
    } else if (type == ArrayList.class) {
      return (copier, value, depth) -> copier.copyList((List<?>) value, depth);
    } else if (type.getPackageName().equals(Writable.class.getPackageName())
        && Writable.class.isAssignableFrom(type)
        && Arrays.stream(type.getDeclaredConstructors())
            .anyMatch(each -> each.getParameterCount() == 0)) {
      // Their fields hold buffers that are as long as the longest value so far.
      return (copier, value, depth) -> copier.copyWritable((Writable) value);
    }
    Composite composite = Composite.of(type);
    if (composite != null) {
      return (copier, value, depth) -> {
        Object copy = composite.rebuild(value, copier.copyElements(composite.parts(value), depth));
        return depth < SHARED_COMPOSITE_DEPTH ? copy : copier.note(value, copy);
      };
    }
    return Fields.ofPlainClass(type)
        .map(fields -> byFields(type, fields))
        .orElse((copier, value, depth) -> copier.note(value, copier.copyBySerializer(value)));
  }

  private static boolean isImmutable(Class<?> type) {
    return ClassUtils.isPrimitiveWrapper(type)
        || type.getPackageName().equals("java.time")
        || FieldUtils.getDeclaredField(type, "MODULE$") != null // a Scala object
        || StreamSupport.stream(
                ClassUtils.hierarchy(type, ClassUtils.Interfaces.INCLUDE).spliterator(), false)
            .anyMatch(each -> IMMUTABLE.contains(each.getName()));
  }

  private static Method byFields(Class<?> type, List<Field> fields) {
    if (fields.isEmpty()) {
      return (copier, value, depth) -> value;
    }
    ObjectInstantiator<?> blank = new ObjenesisStd(false).getInstantiatorOf(type);
    return (copier, value, depth) -> {
      Object copy = copier.note(value, blank.newInstance());
      for (Field field : fields) {
        Object part = Fields.read(field, value);
        // Other transient objects are such things as loggers and clients, which rows may share.
        boolean shared = Modifier.isTransient(field.getModifiers()) && !field.getType().isArray();
        Fields.write(field, copy, shared ? part : copier.copy(part, depth + 1));
      }
      return copy;
    };
  }

  private <C> C note(Object value, C copy) {
    copies.put(value, copy);
    return copy;
  }

  private List<?> copyList(List<?> list, int depth) {
    List<@Nullable Object> copy = note(list, new ArrayList<>(list.size()));
    list.forEach(element -> copy.add(copy(element, depth + 1)));
    return copy;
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

  /**
   * Tries Java serialization, which the class itself defines, and then Spark's configured
   * serializer.
   */
  private Object copyBySerializer(Object value) {
    if (value instanceof Serializable && !notForJava.contains(value.getClass())) {
      try {
        return roundTrip(SparkEnv.get().closureSerializer().newInstance(), value);
      } catch (Exception holdsSomethingUnserializable) {
        notForJava.add(value.getClass());
      }
    }
    configured = configured == null ? SparkEnv.get().serializer().newInstance() : configured;
    try {
      return roundTrip(configured, value);
    } catch (Exception e) { // Scala throws IOException without declaring it
      throw new UncopyableRowException(value, "Spark's serializer threw " + e, e);
    }
  }

  private static Object roundTrip(SerializerInstance serializer, Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    // A stream, since Kryo limits the size of what it serializes to a buffer.
    try (var stream = serializer.serializeStream(bytes)) {
      stream.writeObject(value, ScalaBridge.anyTag());
    }
    return serializer.deserialize(
        ByteBuffer.wrap(bytes.toByteArray()),
        Thread.currentThread().getContextClassLoader(),
        ScalaBridge.anyTag());
  }
}
