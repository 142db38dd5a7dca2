package org.xccl.job.checkpoint;

import java.io.Serializable;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableUtils;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Iterators;
import org.xccl.job.input.Composite;
import org.xccl.job.input.Fields;
import org.xccl.job.shim.ScalaBridge;
import scala.Product;

/**
 * A 64-bit hash of a row's content, the same in every JVM, which {@code hashCode} is not.
 * Checkpoints store these hashes, so changing any of them changes the checkpoint format.
 */
final class RowHash {
  private interface Method {
    long hash(RowHash hasher, Object value);
  }

  private static final ClassValue<Method> METHODS =
      new ClassValue<>() {
        @Override
        protected Method computeValue(Class<?> type) {
          return methodFor(type);
        }
      };

  /** Deeper rows are refused, before they overflow the stack. */
  private static final int MAX_DEPTH = 300;

  /** Parts are remembered only from this depth, which few rows reach, but every cycle does. */
  private static final int REMEMBERED_DEPTH = 4;

  /** The hashes of the present row's deep parts. One that is still being hashed has 0. */
  private final IdentityHashMap<Object, Long> remembered = new IdentityHashMap<>();

  private int depth;

  /** Appends a value to the hash of a sequence. The mixing constants are those of SplitMix64. */
  static long append(long hash, long value) {
    long bits = (hash ^ value) + 0x9e3779b97f4a7c15L;
    bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
    return bits ^ (bits >>> 31);
  }

  long of(@Nullable Object value) {
    if (value == null) {
      return 0;
    }
    if (depth == 0 && !remembered.isEmpty()) {
      remembered.clear();
    }
    boolean remembers = depth >= REMEMBERED_DEPTH;
    Long known = remembers ? remembered.putIfAbsent(value, 0L) : null;
    if (known != null) {
      return known;
    }
    if (++depth > MAX_DEPTH) {
      throw new IllegalArgumentException(
          "A checkpoint records a hash of each row, but a row holds a "
              + value.getClass().getName()
              + " more than "
              + MAX_DEPTH
              + " references deep. Map the rows to flatter values.");
    }
    long hash = append(1, METHODS.get(value.getClass()).hash(this, value));
    depth--;
    if (remembers) {
      remembered.put(value, hash);
    }
    return hash;
  }

  private static Method methodFor(Class<?> type) {
    Composite composite = Composite.of(type);
    if (type == Double.class || type == Float.class) {
      return (hasher, value) -> Double.doubleToLongBits(((Number) value).doubleValue());
    } else if (Set.of(Long.class, Integer.class, Short.class, Byte.class).contains(type)) {
      return (hasher, value) -> ((Number) value).longValue();
    } else if (isAny(
        type,
        CharSequence.class,
        Boolean.class,
        Character.class,
        BigDecimal.class,
        scala.math.ScalaNumber.class,
        Temporal.class,
        java.sql.Date.class,
        java.sql.Time.class)) {
      return (hasher, value) -> ofText(value.toString());
    } else if (isAny(type, Enum.class)) {
      return (hasher, value) -> ofText(((Enum<?>) value).name());
    } else if (type.isArray()) {
      return RowHash::ofArray;
    } else if (isAny(type, Map.class)) {
      return (hasher, value) -> hasher.ofUnordered(((Map<?, ?>) value).entrySet().iterator());
    } else if (isAny(type, Map.Entry.class)) {
      return (hasher, value) ->
          append(
              hasher.of(((Map.Entry<?, ?>) value).getKey()),
              -hasher.of(((Map.Entry<?, ?>) value).getValue()));
    } else if (isAny(type, Set.class, scala.collection.Set.class, scala.collection.Map.class)) {
      return (hasher, value) -> hasher.ofUnordered(elements(value));
    } else if (isAny(type, Collection.class, scala.collection.Iterable.class)) {
      return (hasher, value) -> hasher.ofOrdered(elements(value));
    } else if (composite != null && !type.isRecord()) {
      return (hasher, value) -> hasher.ofArray(composite.parts(value));
    }
    return methodByFields(type);
  }

  /** Java's serial form is hashed in place of fields that are not the class's whole content. */
  private static Method methodByFields(Class<?> type) {
    // The simple name, since spark-shell puts a class in another enclosing one each time.
    long name = ofText(type.getName().replaceAll(".*[.$](?=.)", ""));
    List<Field> fields =
        Fields.accessible(type).stream()
            .filter(field -> !field.isSynthetic() && !Modifier.isTransient(field.getModifiers()))
            .toList();
    boolean isPlain = Fields.ofPlainClass(type).isPresent();
    // A lazy field depends on what has been done with the row.
    boolean hasLazyFields =
        fields.stream().anyMatch(field -> field.getName().startsWith("bitmap$"));
    if (isAny(type, Product.class) && (hasLazyFields || !isPlain)) {
      return (hasher, value) ->
          append(name, hasher.ofOrdered(ScalaBridge.toJava(((Product) value).productIterator())));
    } else if (!isPlain && isAny(type, Serializable.class)) {
      return (hasher, value) -> hasher.ofArray(SerializationUtils.serialize((Serializable) value));
    } else if (isAny(type, Writable.class)) {
      return (hasher, value) ->
          append(name, hasher.ofArray(WritableUtils.toByteArray((Writable) value)));
    }
    return (hasher, value) ->
        append(
            name,
            hasher.ofOrdered(Iterators.map(fields.iterator(), field -> Fields.read(field, value))));
  }

  private static boolean isAny(Class<?> type, Class<?>... parents) {
    return Arrays.stream(parents).anyMatch(parent -> parent.isAssignableFrom(type));
  }

  private static Iterator<?> elements(Object collection) {
    return collection instanceof Collection<?> own
        ? own.iterator()
        : ScalaBridge.toJava(((scala.collection.Iterable<?>) collection).iterator());
  }

  private static long ofText(String text) {
    long hash = text.length();
    for (int i = 0; i < text.length(); i++) {
      hash = append(hash, text.charAt(i));
    }
    return hash;
  }

  private long ofArray(Object array) {
    int length = Array.getLength(array);
    long hash = append(0, length);
    if (array instanceof double[] doubles) {
      for (double value : doubles) {
        hash = append(hash, Double.doubleToLongBits(value));
      }
    } else if (array instanceof float[] floats) {
      for (float value : floats) {
        hash = append(hash, Float.floatToIntBits(value));
      }
    } else if (array instanceof int[] ints) {
      for (int value : ints) {
        hash = append(hash, value);
      }
    } else if (array instanceof byte[] bytes) {
      for (byte value : bytes) {
        hash = append(hash, value);
      }
    } else {
      for (int i = 0; i < length; i++) {
        hash =
            append(hash, of(array instanceof Object[] objects ? objects[i] : Array.get(array, i)));
      }
    }
    return hash;
  }

  private long ofOrdered(Iterator<?> elements) {
    long hash = 0;
    while (elements.hasNext()) {
      hash = append(hash, of(elements.next()));
    }
    return hash;
  }

  private long ofUnordered(Iterator<?> elements) {
    long hash = 0;
    while (elements.hasNext()) {
      hash += append(0, of(elements.next()));
    }
    return hash;
  }
}
