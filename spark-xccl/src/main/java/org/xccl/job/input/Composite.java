package org.xccl.job.input;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.sql.catalyst.expressions.GenericRow;
import org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import scala.Product;
import scala.Tuple2;

/**
 * A class whose whole content is the parts that it was constructed from: a record, a case class or
 * tuple, a SQL row, a vector, or Scala's wrapper of an array.
 */
public interface Composite {
  /** Returns a new array, which the caller may change. */
  @Nullable Object[] parts(Object value);

  /** Makes a value like the original from other parts. */
  Object rebuild(Object original, @Nullable Object[] parts);

  /**
   * Null for any other class. Classes of Spark SQL and MLlib are known by name, since an
   * application on Spark core may lack them.
   */
  static @Nullable Composite of(Class<?> type) {
    return switch (type.getName()) {
      case "org.apache.spark.sql.catalyst.expressions.GenericRow",
          "org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema" ->
          new SqlRow();
      case "org.apache.spark.ml.linalg.DenseVector", "org.apache.spark.ml.linalg.SparseVector" ->
          new MlVector();
      default -> Tuple2.class.isAssignableFrom(type) ? new Pair() : Constructed.of(type);
    };
  }

  /** Scala has subclasses of it for primitives, whose fields differ. */
  final class Pair implements Composite {
    @Override
    public @Nullable Object[] parts(Object value) {
      return new Object[] {((Tuple2<?, ?>) value)._1(), ((Tuple2<?, ?>) value)._2()};
    }

    @Override
    public Object rebuild(Object original, @Nullable Object[] parts) {
      return new Tuple2<>(parts[0], parts[1]);
    }
  }

  /** Its schema never changes, so it is no part. */
  final class SqlRow implements Composite {
    @Override
    public @Nullable Object[] parts(Object value) {
      Object[] values = ((GenericRow) value).values();
      return Arrays.copyOf(values, values.length, Object[].class);
    }

    @Override
    public Object rebuild(Object original, @Nullable Object[] parts) {
      return original instanceof GenericRowWithSchema row
          ? new GenericRowWithSchema(parts, row.schema())
          : new GenericRow(parts);
    }
  }

  final class MlVector implements Composite {
    @Override
    public @Nullable Object[] parts(Object value) {
      return value instanceof SparseVector sparse
          ? new Object[] {sparse.values(), sparse.indices(), sparse.size()}
          : new Object[] {((DenseVector) value).values()};
    }

    @Override
    public Object rebuild(Object original, @Nullable Object[] parts) {
      return original instanceof SparseVector sparse
          ? new SparseVector(sparse.size(), (int[]) parts[1], (double[]) parts[0])
          : new DenseVector((double[]) parts[0]);
    }
  }

  /** A class whose fields are all final, and are exactly its constructor's parameters. */
  record Constructed(List<Field> fields, Constructor<?> constructor) implements Composite {
    private static final Pattern ARRAY_WRAPPER =
        Pattern.compile("scala\\.collection\\.\\w+\\.(ArraySeq|WrappedArray)\\$of\\w+");

    static @Nullable Composite of(Class<?> type) {
      List<Field> fields =
          Arrays.stream(type.getDeclaredFields())
              .filter(field -> !Modifier.isStatic(field.getModifiers()))
              .toList();
      if (type.isRecord()) {
        fields =
            Arrays.stream(type.getRecordComponents())
                .map(RecordComponent::getName)
                .map(name -> FieldUtils.getDeclaredField(type, name, true))
                .toList();
      } else if (ARRAY_WRAPPER.matcher(type.getName()).matches()) {
        fields = fields.stream().filter(field -> field.getType().isArray()).toList();
      } else if (!isPlainCaseClass(type, fields)) {
        return null;
      }
      try {
        Constructor<?> constructor =
            type.getDeclaredConstructor(
                fields.stream().map(Field::getType).toArray(Class<?>[]::new));
        return constructor.trySetAccessible() && fields.stream().allMatch(Field::trySetAccessible)
            ? new Constructed(fields, constructor)
            : null;
      } catch (NoSuchMethodException hasOtherFields) {
        return null;
      }
    }

    /** Scala declares a case class's fields in the order of its parameters. */
    private static boolean isPlainCaseClass(Class<?> type, List<Field> fields) {
      return Product.class.isAssignableFrom(type)
          && !fields.isEmpty()
          && FieldUtils.getAllFieldsList(type.getSuperclass()).stream()
              .allMatch(field -> Modifier.isStatic(field.getModifiers()))
          && fields.stream().allMatch(field -> Modifier.isFinal(field.getModifiers()))
          && type.getDeclaredConstructors().length == 1;
    }

    @Override
    public @Nullable Object[] parts(Object value) {
      Object[] parts = new Object[fields.size()];
      try {
        for (int i = 0; i < parts.length; i++) {
          parts[i] = fields.get(i).get(value);
        }
      } catch (IllegalAccessException e) {
        throw new XcclException("A row cannot be read: " + e, e);
      }
      return parts;
    }

    @Override
    public Object rebuild(Object original, @Nullable Object[] parts) {
      try {
        return constructor.newInstance(parts);
      } catch (ReflectiveOperationException e) {
        throw new XcclException(
            "A " + original.getClass().getName() + " cannot be copied: " + e, e);
      }
    }
  }
}
