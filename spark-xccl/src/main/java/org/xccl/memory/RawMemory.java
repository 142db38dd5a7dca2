package org.xccl.memory;

import java.io.FileDescriptor;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The project's only use of {@code sun.misc.Unsafe}. Java 17 has no other way to copy between
 * arrays of any type and off-heap memory, or to learn an address. Callers check bounds first.
 *
 * <p>It is reached through constant method handles, which compile to the same code as direct calls,
 * because javac's warning about the class cannot be suppressed.
 */
final class RawMemory {
  private static final Object UNSAFE = findUnsafe();
  private static final MethodHandle COPY =
      method(
          "copyMemory", void.class, Object.class, long.class, Object.class, long.class, long.class);
  private static final MethodHandle GET_LONG =
      method("getLong", long.class, Object.class, long.class);
  private static final MethodHandle GET_INT = method("getInt", int.class, Object.class, long.class);
  private static final MethodHandle GET_OBJECT =
      method("getObject", Object.class, Object.class, long.class);
  private static final MethodHandle FILL =
      method("setMemory", void.class, long.class, long.class, byte.class);
  private static final MethodHandle ALLOCATE = method("allocateMemory", long.class, long.class);
  private static final MethodHandle FREE = method("freeMemory", void.class, long.class);
  private static final MethodHandle CLEAN = method("invokeCleaner", void.class, ByteBuffer.class);
  private static final MethodHandle ARRAY_BASE = method("arrayBaseOffset", int.class, Class.class);
  private static final long BUFFER_ADDRESS = fieldOffset(Buffer.class, "address");
  private static final long BUFFER_ARRAY = fieldOffset(ByteBuffer.class, "hb");

  // Compact object headers start 8-byte elements later than the narrower ones.
  private static final long WIDE_ARRAY_BASE = arrayBase(long[].class);
  private static final long NARROW_ARRAY_BASE = arrayBase(byte[].class);

  /** The JVM cannot reach a safepoint inside one copy or fill, so long ones go in pieces. */
  private static final long PIECE = 16 << 20;

  private RawMemory() {}

  static void copy(
      @Nullable Object from, long fromOffset, @Nullable Object to, long toOffset, long bytes) {
    try {
      if (bytes <= PIECE) {
        COPY.invokeExact(from, fromOffset, to, toOffset, bytes);
        return;
      }
      for (long done = 0; done < bytes; done += PIECE) {
        COPY.invokeExact(
            from, fromOffset + done, to, toOffset + done, Math.min(PIECE, bytes - done));
      }
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static long allocateZeroed(long bytes) {
    try {
      long address = (long) ALLOCATE.invokeExact(Math.max(bytes, 1));
      for (long done = 0; done < bytes; done += PIECE) {
        FILL.invokeExact(address + done, Math.min(PIECE, bytes - done), (byte) 0);
      }
      return address;
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static void free(long address) {
    try {
      FREE.invokeExact(address);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Frees or unmaps a direct buffer now. Any later access to it would crash the JVM. */
  static void free(ByteBuffer buffer) {
    try {
      CLEAN.invokeExact(buffer);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** The array behind a heap buffer, read-only ones included; null for a direct buffer. */
  static @Nullable Object baseOf(ByteBuffer buffer) {
    try {
      return (Object) GET_OBJECT.invokeExact((Object) buffer, BUFFER_ARRAY);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Where index 0 of the buffer lies, relative to {@link #baseOf}. */
  static long offsetOf(ByteBuffer buffer) {
    try {
      return (long) GET_LONG.invokeExact((Object) buffer, BUFFER_ADDRESS);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static int numberOf(FileDescriptor descriptor) {
    try {
      return (int)
          GET_INT.invokeExact((Object) descriptor, fieldOffset(FileDescriptor.class, "fd"));
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static long arrayOffset(int elementBytes) {
    return elementBytes == Long.BYTES ? WIDE_ARRAY_BASE : NARROW_ARRAY_BASE;
  }

  private static long arrayBase(Class<?> type) {
    try {
      return (int) ARRAY_BASE.invokeExact(type);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  private static long fieldOffset(Class<?> owner, String name) {
    try {
      return (long)
          method("objectFieldOffset", long.class, Field.class)
              .invokeExact(owner.getDeclaredField(name));
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  private static Object findUnsafe() {
    try {
      Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
      field.setAccessible(true);
      return field.get(null);
    } catch (ReflectiveOperationException e) {
      throw unchecked(e);
    }
  }

  private static MethodHandle method(String name, Class<?> result, Class<?>... parameters) {
    try {
      return MethodHandles.lookup().bind(UNSAFE, name, MethodType.methodType(result, parameters));
    } catch (ReflectiveOperationException e) {
      throw unchecked(e);
    }
  }

  private static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }
}
