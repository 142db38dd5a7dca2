package org.xccl.job.input;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.sql.catalyst.expressions.GenericRow;
import org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * A class that is copied by constructing it again from its parts: a record, a pair, a SQL row or an
 * ML vector.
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
      default -> Tuple2.class.isAssignableFrom(type) ? new Pair() : JavaRecord.of(type);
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

  /** Its fields cannot be set by reflection, so a copy must pass through its constructor. */
  record JavaRecord(List<Field> fields, Constructor<?> constructor) implements Composite {
    static @Nullable Composite of(Class<?> type) {
      if (!type.isRecord() || type.getModule().isNamed()) {
        return null;
      }
      List<Field> fields =
          Arrays.stream(type.getRecordComponents())
              .map(component -> FieldUtils.getDeclaredField(type, component.getName(), true))
              .toList();
      try {
        Constructor<?> canonical =
            type.getDeclaredConstructor(
                fields.stream().map(Field::getType).toArray(Class<?>[]::new));
        canonical.setAccessible(true);
        return new JavaRecord(fields, canonical);
      } catch (NoSuchMethodException e) {
        return ExceptionUtils.rethrow(e);
      }
    }

    @Override
    public @Nullable Object[] parts(Object value) {
      Object[] parts = new Object[fields.size()];
      Arrays.setAll(parts, i -> Fields.read(fields.get(i), value));
      return parts;
    }

    /** It throws if the constructor changes what it is given, as one that scales a value does. */
    @Override
    public Object rebuild(Object original, @Nullable Object[] parts) {
      @Nullable Object[] before = parts(original);
      if (IntStream.range(0, parts.length).allMatch(i -> isSame(i, before[i], parts[i]))) {
        return original; // nothing in it can change
      }
      try {
        Object copy = constructor.newInstance(parts);
        @Nullable Object[] after = parts(copy);
        for (int i = 0; i < parts.length; i++) {
          Class<?> element = fields.get(i).getType().componentType();
          boolean comparable =
              isSame(i, before[i], parts[i]) || (element != null && element.isPrimitive());
          if (comparable && !Objects.deepEquals(before[i], after[i])) {
            throw new UncopyableRowException(
                original, "its constructor changes " + fields.get(i).getName(), null);
          }
        }
        return copy;
      } catch (ReflectiveOperationException e) {
        throw new UncopyableRowException(original, "its constructor threw " + e.getCause(), e);
      }
    }

    @SuppressWarnings("ReferenceEquality") // a part that needs no copy is passed on as it is
    private boolean isSame(int index, @Nullable Object part, @Nullable Object copy) {
      return part == copy || fields.get(index).getType().isPrimitive();
    }
  }
}
