package org.xccl.ml.shim;

import java.io.Serializable;
import java.util.Iterator;
import java.util.Objects;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Reads rows in Catalyst's own form, because making a {@code Row} and a {@code Vector} of each
 * costs more than many passes of a fit. The first column is a vector or an array, and the rest are
 * doubles.
 */
public final class RowCursor {
  // The fields of the struct in which a vector is stored.
  private static final int KIND = 0;
  private static final int SIZE = 1;
  private static final int INDICES = 2;
  private static final int VALUES = 3;
  private static final int FIELDS = 4;
  private static final byte SPARSE = 0;

  private enum Form {
    VECTOR,
    DOUBLES,
    FLOATS
  }

  /** Turns one partition's rows into results. */
  public interface Reader<T> extends Serializable {
    Iterator<T> read(int partition, RowCursor rows);
  }

  private final Iterator<InternalRow> rows;
  private final Form form;
  private @Nullable InternalRow row;
  private double[] values = {};
  private int[] indices = {};
  private int size;
  private int stored;
  private boolean sparse;

  private RowCursor(Iterator<InternalRow> rows, Form form) {
    this.rows = rows;
    this.form = form;
  }

  public static <T> JavaRDD<T> read(Dataset<?> frame, Reader<T> reader) {
    Form form = formOf(frame.schema().fields()[0].dataType());
    return frame
        .queryExecution()
        .toRdd()
        .toJavaRDD()
        .mapPartitionsWithIndex(
            (partition, rows) -> reader.read(partition, new RowCursor(rows, form)), false);
  }

  private static Form formOf(DataType type) {
    if (type instanceof ArrayType array) {
      return array.elementType().equals(DataTypes.FloatType) ? Form.FLOATS : Form.DOUBLES;
    }
    return Form.VECTOR;
  }

  /** Moves to the next row, if there is one. */
  public boolean next() {
    row = rows.hasNext() ? rows.next() : null;
    return row != null;
  }

  public boolean isNull(int column) {
    return current().isNullAt(column);
  }

  public double number(int column) {
    return current().getDouble(column);
  }

  /** Loads the first column, which must not be null. A null element becomes NaN. */
  public void loadFeatures() {
    if (form != Form.VECTOR) {
      loadElements(current().getArray(0));
      size = stored;
      return;
    }
    InternalRow vector = current().getStruct(0, FIELDS);
    loadValues(vector.getArray(VALUES));
    sparse = vector.getByte(KIND) == SPARSE;
    size = sparse ? vector.getInt(SIZE) : stored;
    if (sparse) {
      ArrayData from = vector.getArray(INDICES);
      indices = indices.length < stored ? new int[values.length] : indices;
      for (int i = 0; i < stored; i++) {
        indices[i] = i < from.numElements() ? from.getInt(i) : -1;
      }
    }
  }

  private void loadElements(ArrayData from) {
    reserve(from.numElements());
    for (int i = 0; i < stored; i++) {
      values[i] =
          from.isNullAt(i)
              ? Double.NaN
              : form == Form.FLOATS ? from.getFloat(i) : from.getDouble(i);
    }
  }

  private void loadValues(ArrayData from) {
    if (from instanceof UnsafeArrayData packed) {
      reserve(packed.numElements());
      Platform.copyMemory(
          packed.getBaseObject(),
          packed.getBaseOffset() + UnsafeArrayData.calculateHeaderPortionInBytes(stored),
          values,
          Platform.DOUBLE_ARRAY_OFFSET,
          (long) stored * Double.BYTES);
    } else {
      loadElements(from);
    }
  }

  private void reserve(int count) {
    stored = count;
    values = values.length < count ? new double[Math.max(count, 2 * values.length)] : values;
  }

  /** The number of features, zeros included. */
  public int size() {
    return size;
  }

  /** How many elements of {@link #values} and {@link #indices} belong to this row. */
  public int stored() {
    return stored;
  }

  /** The current row's values. The caller may change them, and the next row overwrites them. */
  public double[] values() {
    return values;
  }

  /** The indices of the current row's values, or null if the row is dense. */
  public int @Nullable [] indices() {
    return sparse ? indices : null;
  }

  private InternalRow current() {
    return Objects.requireNonNull(row);
  }
}
