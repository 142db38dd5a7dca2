package org.xccl.common;

import java.util.Iterator;
import java.util.function.Function;

/**
 * Maps an iterator lazily. Spark's Guava cannot be used because it is shaded, nor can a stream's
 * iterator, because it reads ahead.
 */
public final class Iterators {
  private Iterators() {}

  /** Applies the function to each element as it is read. */
  public static <A, B> Iterator<B> map(Iterator<A> elements, Function<A, B> function) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return elements.hasNext();
      }

      @Override
      public B next() {
        return function.apply(elements.next());
      }
    };
  }
}
