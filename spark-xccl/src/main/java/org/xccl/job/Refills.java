package org.xccl.job;

import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Passes on a partition's rows, and refuses them if the source refills one object for every row, as
 * Hadoop's and Avro's readers do. Stored, such rows would all be the last one.
 */
final class Refills<T> implements Iterator<T> {
  private final Iterator<T> rows;

  /** The first row, or its key and value, and what their contents hashed to at that time. */
  private List<@Nullable Object> first = List.of();

  private int firstHash;

  Refills(Iterator<T> rows) {
    this.rows = rows;
  }

  @Override
  public boolean hasNext() {
    boolean more = rows.hasNext();
    if (!more && !first.isEmpty()) {
      checkFirst();
    }
    return more;
  }

  @Override
  public T next() {
    T row = rows.next();
    if (first.isEmpty()) {
      first =
          row instanceof Tuple2<?, ?> pair
              ? Arrays.asList(pair._1(), pair._2())
              : Collections.singletonList(row);
      firstHash = Arrays.deepHashCode(first.toArray());
    } else if (row instanceof Tuple2<?, ?> pair
        ? isFirst(pair._1()) || isFirst(pair._2())
        : isFirst(row)) {
      checkFirst();
    }
    return row;
  }

  private boolean isFirst(@Nullable Object part) {
    return part == first.get(0) || part == first.get(first.size() - 1);
  }

  private void checkFirst() {
    if (Arrays.deepHashCode(first.toArray()) != firstHash) {
      throw new IllegalArgumentException(
          "The rows cannot be stored, since their source reuses one object for all of them, as"
              + " Hadoop does with a Writable. Map them to plain values or copies first.");
    }
  }
}
