package org.xccl.plugin;

import java.io.IOException;

/** The JNI functions in {@code native/shim}. Pointers and C strings travel as addresses. */
final class Shim {
  private static boolean loaded;

  private Shim() {}

  static synchronized void load() {
    if (!loaded) {
      loaded =
          NativeLibraries.load(
              "libxccl_shim.so",
              file -> {
                System.load(file.toString());
                return true;
              });
    }
  }

  /** Loads a plugin, and returns its filled table. */
  static native long open(long path) throws IOException;

  static native int flags(long table);

  /** The number of the named entry, or -1 if the plugin lacks it. */
  static native int find(long table, long name);

  /** Calls an entry with as many of the arguments as it takes, and returns its status. */
  static native int invoke(
      long table, int entry, long a, long b, long c, long d, long e, long f, long g, long h);
}
