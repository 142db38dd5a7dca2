package org.xccl.gpu;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The processes of one communicator: {@link RankProgram}s, or C peers. */
final class Ranks implements AutoCloseable {
  private final IntFunction<Child> starter;
  private final List<Child> children = new ArrayList<>();

  Ranks(int size, IntFunction<Child> starter) {
    this.starter = starter;
    IntStream.range(0, size).mapToObj(starter).forEach(children::add);
  }

  static Ranks ours(Layout layout) {
    return new Ranks(layout.ranks(), layout::startOurs);
  }

  List<Child> all() {
    return List.copyOf(children);
  }

  /** Forms a communicator, in place of any that they have. */
  void join(Deadline deadline) {
    ask(joinCommand(deadline), deadline);
  }

  String joinCommand(Deadline deadline) {
    return "join " + children.get(0).ask("id", deadline);
  }

  /** Gives each rank's answer. If any fails, it throws the reasons of all that did. */
  List<String> ask(String command, Deadline deadline) {
    children.forEach(child -> child.send(command));
    List<String> answers = new ArrayList<>();
    List<String> failures = new ArrayList<>();
    for (Child child : children) {
      try {
        answers.add(child.answer(deadline));
      } catch (Failed e) {
        failures.add(e.getMessage());
      }
    }
    if (!failures.isEmpty()) {
      throw new Failed(String.join("\n", failures));
    }
    return answers;
  }

  /** Starts a new process for a rank whose own has ended. */
  void replace(int rank) {
    children.set(rank, starter.apply(rank)).close();
  }

  /** Replaces every process, since after a failure some may be dead or stuck. */
  void restart() {
    close();
    IntStream.range(0, children.size()).forEach(this::replace);
  }

  @Override
  public void close() {
    Child.closeAll(children);
  }
}
