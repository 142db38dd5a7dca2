package org.xccl.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A process that answers {@link Commands}. */
final class Child implements AutoCloseable {
  private static final int QUOTED_LOG = 3000;
  private static final Duration EXIT_TIME = Duration.ofSeconds(5);

  private final String name;
  private final Process process;
  private final PrintStream input;
  private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
  private final StringBuilder log = new StringBuilder();

  Child(String name, List<String> command, Map<String, String> environment) {
    this.name = name;
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(environment);
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    input = new PrintStream(process.getOutputStream(), true, UTF_8);
    Thread reader = new Thread(this::read, name);
    reader.setDaemon(true);
    reader.start();
  }

  /** The command that runs a class in a JVM like this one. */
  static List<String> java(Class<?> main, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(arguments));
    return command;
  }

  private void read() {
    try {
      process.inputReader(UTF_8).lines().forEach(this::sort);
    } catch (UncheckedIOException e) {
      sort(e.toString()); // killing the process closes its output
    }
    int status = process.onExit().join().exitValue();
    answers.add(Commands.REFUSED + "it ended with status " + status + "." + logTail());
  }

  private synchronized void sort(String line) {
    if (line.startsWith(Commands.DONE) || line.startsWith(Commands.REFUSED)) {
      answers.add(line);
    } else {
      log.append(line).append('\n');
    }
  }

  synchronized String log() {
    return log.toString();
  }

  private synchronized String logTail() {
    return log.isEmpty()
        ? ""
        : " Its output ends:\n" + log.substring(Math.max(0, log.length() - QUOTED_LOG));
  }

  long pid() {
    return process.pid();
  }

  void send(String command) {
    input.println(command);
  }

  /** The answer to the oldest open command. */
  String answer(Deadline deadline) {
    try {
      String line = answers.poll(deadline.left().toNanos(), NANOSECONDS);
      if (line == null) {
        throw new Failed(name + " did not answer in time." + logTail());
      } else if (line.startsWith(Commands.REFUSED)) {
        throw new Failed(name + ": " + line.substring(Commands.REFUSED.length()));
      }
      return line.substring(Commands.DONE.length());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failed("Interrupted while waiting for " + name + ".");
    }
  }

  String ask(String command, Deadline deadline) {
    send(command);
    return answer(deadline);
  }

  /** Freezes the process, as a stuck host would be. */
  void stop() {
    try {
      new ProcessBuilder("sh", "-c", "kill -STOP " + pid()).start().onExit().join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void kill() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }

  /** Asks all to finish by ending their input, and kills those that are slow to. */
  static void closeAll(List<Child> children) {
    children.forEach(child -> child.input.close());
    Deadline deadline = Deadline.after(EXIT_TIME);
    for (Child child : children) {
      child
          .process
          .onExit()
          .completeOnTimeout(child.process, deadline.left().toNanos(), NANOSECONDS)
          .join();
      child.kill();
    }
  }

  @Override
  public void close() {
    closeAll(List.of(this));
  }
}
