package org.xccl.job.checkpoint;

import java.io.Externalizable;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableUtils;
import org.jspecify.annotations.Nullable;
import org.xccl.job.input.Composite;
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

  /** The objects whose fields are being hashed, to notice a cycle. */
  private final Set<Object> enclosing = Collections.newSetFromMap(new IdentityHashMap<>());

  /** Appends a value to the hash of a sequence. The mixing constants are those of SplitMix64. */
  static long append(long hash, long value) {
    long bits = (hash ^ value) + 0x9e3779b97f4a7c15L;
    bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
    return bits ^ (bits >>> 31);
  }

  long of(@Nullable Object value) {
    return value == null ? 0 : append(1, METHODS.get(value.getClass()).hash(this, value));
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
        Temporal.class)) {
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
    } else if (composite != null) {
      return (hasher, value) -> hasher.ofArray(composite.parts(value));
    } else if (isAny(type, Writable.class)) {
      return (hasher, value) -> hasher.ofArray(WritableUtils.toByteArray((Writable) value));
    }
    return methodByFields(type);
  }

  /** Java's serial form stands in for fields that are closed to us, or may not be the content. */
  private static Method methodByFields(Class<?> type) {
    List<Field> fields =
        FieldUtils.getAllFieldsList(type).stream()
            .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
            .filter(field -> !Modifier.isTransient(field.getModifiers()))
            .sorted(Comparator.comparing(Field::getName))
            .toList();
    List<Field> open = fields.stream().filter(Field::trySetAccessible).toList();
    boolean writesItself =
        isAny(type, Externalizable.class)
            || Arrays.stream(type.getDeclaredMethods())
                .anyMatch(method -> method.getName().matches("writeObject|writeReplace"));
    boolean isProduct = isAny(type, Product.class);
    if (!isProduct
        && isAny(type, Serializable.class)
        && (writesItself || open.size() < fields.size())) {
      return (hasher, value) -> hasher.ofArray(SerializationUtils.serialize((Serializable) value));
    }
    // A case class's other fields may be lazy, and so depend on what was done with the row.
    return (hasher, value) ->
        hasher.ofObject(
            value,
            isProduct
                ? ScalaBridge.toJava(((Product) value).productIterator())
                : open.stream().map(field -> read(field, value)).iterator());
  }

  private static boolean isAny(Class<?> type, Class<?>... parents) {
    return Arrays.stream(parents).anyMatch(parent -> parent.isAssignableFrom(type));
  }

  private static @Nullable Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      return ExceptionUtils.rethrow(e);
    }
  }

  private static Iterator<?> elements(Object collection) {
    return collection instanceof Collection<?> own
        ? own.iterator()
        : ScalaBridge.toJava(((scala.collection.Iterable<?>) collection).iterator());
  }

  private long ofObject(Object value, Iterator<?> fields) {
    if (!enclosing.add(value)) {
      return 0;
    }
    // Without fields, as with Scala's case objects, only the class tells values apart.
    long hash = fields.hasNext() ? ofOrdered(fields) : ofText(value.getClass().getName());
    enclosing.remove(value);
    return hash;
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
