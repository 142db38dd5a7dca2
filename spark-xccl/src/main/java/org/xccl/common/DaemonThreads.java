package org.xccl.common;

/** Starts the library's threads, none of which keeps a JVM alive. */
public final class DaemonThreads {
  private DaemonThreads() {}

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
