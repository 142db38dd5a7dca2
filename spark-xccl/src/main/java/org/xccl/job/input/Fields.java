package org.xccl.job.input;

import java.io.Externalizable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.jspecify.annotations.Nullable;

/** Reaches the fields of users' row classes. */
public final class Fields {
  private Fields() {}

  /** Those of a class and its superclasses that are open to reflection, by name. */
  public static List<Field> accessible(Class<?> type) {
    return all(type)
        .filter(Field::trySetAccessible)
        .sorted(Comparator.comparing(Field::getName))
        .toList();
  }

  /**
   * The fields of a class, if they are its whole content. They are not if some are closed to us, or
   * if the class serializes itself in a way of its own, or may hold memory outside the heap.
   */
  public static Optional<List<Field>> ofPlainClass(Class<?> type) {
    boolean special =
        type.isHidden()
            || Externalizable.class.isAssignableFrom(type)
            || AutoCloseable.class.isAssignableFrom(type)
            || Stream.concat(
                    Arrays.stream(type.getMethods()),
                    Stream.<Class<?>>iterate(type, each -> each != null, Class::getSuperclass)
                        .flatMap(each -> Arrays.stream(each.getDeclaredMethods())))
                .anyMatch(method ->
                    method.getName().matches("(write|read)Object|writeReplace|readResolve"));
    // Spark opens some of the JDK's packages, but their fields differ from one JDK to the next.
    return special || all(type).anyMatch(field -> field.getDeclaringClass().getModule().isNamed())
        ? Optional.empty()
        : Optional.of(accessible(type));
  }

  private static Stream<Field> all(Class<?> type) {
    return FieldUtils.getAllFieldsList(type).stream()
        .filter(field -> !Modifier.isStatic(field.getModifiers()));
  }

  public static @Nullable Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      return ExceptionUtils.rethrow(e);
    }
  }

  static void write(Field field, Object owner, @Nullable Object value) {
    try {
      field.set(owner, value);
    } catch (IllegalAccessException e) {
      ExceptionUtils.<RuntimeException>rethrow(e);
    }
  }
}
