package org.xccl.ml.data;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.shim.RowCursor;

/** Checks one partition's rows, and yields them as blocks. */
final class BlockIterator implements Iterator<InstanceBlock> {
  private final InputColumns input;
  private final int partition;
  private final RowCursor rows;
  private final Queue<InstanceBlock> ready = new ArrayDeque<>();
  private @Nullable BlockBuilder builder;
  private int features;
  private long row;
  private boolean ended;

  BlockIterator(InputColumns input, int partition, RowCursor rows) {
    this.input = input;
    this.partition = partition;
    this.rows = rows;
  }

  @Override
  public boolean hasNext() {
    while (ready.isEmpty() && !ended) {
      ended = !rows.next();
      if (!ended) {
        addRow();
        row++;
      } else if (builder != null) {
        builder.flush();
      }
    }
    return !ready.isEmpty();
  }

  @Override
  public InstanceBlock next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return ready.remove();
  }

  private void addRow() {
    boolean labelled = !input.label().isEmpty();
    double label = labelled ? label() : 0;
    double weight = input.weight().isEmpty() ? 1 : weight(labelled ? 2 : 1);
    loadFeatures();
    if (builder == null) {
      features = rows.size();
      builder = new BlockBuilder(partition, features, input.blockBytes(), ready::add);
    } else if (rows.size() != features) {
      throw invalidRow(
          "Feature vectors must all have the same size",
          input.features(),
          "size " + rows.size() + " after size " + features);
    }
    builder.add(rows.values(), rows.indices(), rows.stored(), label, weight);
  }

  private double label() {
    double label = finite(1, "Labels", input.label());
    int classes = input.classes();
    if (classes > 0 && (label < 0 || label >= classes || label != Math.rint(label))) {
      throw invalidRow(
          classes == 2
              ? "Labels must be 0 or 1"
              : "Labels must be integers in [0, " + classes + ")",
          input.label(),
          label);
    }
    return label;
  }

  private double weight(int column) {
    double weight = finite(column, "Weights", input.weight());
    if (weight < 0) {
      throw invalidRow("Weights must not be negative", input.weight(), weight);
    }
    return weight;
  }

  private double finite(int column, String what, String name) {
    if (rows.isNull(column) || !Double.isFinite(rows.number(column))) {
      throw invalidRow(
          what + " must not be null, NaN or infinite",
          name,
          rows.isNull(column) ? "null" : rows.number(column));
    }
    return rows.number(column);
  }

  private void loadFeatures() {
    if (rows.isNull(0)) {
      throw invalidRow("Feature vectors must not be null", input.features(), "null");
    }
    rows.loadFeatures();
    if (rows.size() <= 0) {
      throw invalidRow(
          "Feature vectors must not be empty", input.features(), "size " + rows.size());
    }
    double[] values = rows.values();
    int[] indices = rows.indices();
    int count = rows.stored();
    for (int i = 0; i < count; i++) {
      if (!Double.isFinite(values[i])) {
        throw invalidRow(
            "Features must not be null, NaN or infinite",
            input.features(),
            values[i] + " at index " + (indices == null ? i : indices[i]));
      }
    }
    if (indices != null) {
      checkIndices(indices, count);
    }
    if (input.unitLength() && !VectorOps.normalise(values, count)) {
      throw invalidRow(
          "Cosine distance is not defined for zero-length vectors", input.features(), "only zeros");
    }
  }

  private void checkIndices(int[] indices, int count) {
    for (int i = 0; i < count; i++) {
      if (indices[i] <= (i == 0 ? -1 : indices[i - 1]) || indices[i] >= rows.size()) {
        throw invalidRow(
            "A sparse vector's indices must rise and stay below its size",
            input.features(),
            "index " + indices[i]);
      }
    }
  }

  private InvalidInputException invalidRow(String rule, String column, Object found) {
    return new InvalidInputException(
        "%s, but the column \"%s\" has %s in row %s of partition %s."
            .formatted(rule, column, found, row, partition));
  }
}
