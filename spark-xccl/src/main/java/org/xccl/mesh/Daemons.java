package org.xccl.mesh;

/** Starts the library's threads, none of which keeps a JVM alive. */
public final class Daemons {
  private Daemons() {}

  public static Thread start(String name, Runnable task) {
    Thread thread = create(name, task);
    thread.start();
    return thread;
  }

  public static Thread create(String name, Runnable task) {
    Thread thread = new Thread(null, task, "xccl-" + name, 0, false);
    thread.setDaemon(true);
    return thread;
  }
}
