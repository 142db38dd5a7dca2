package org.xccl.contract;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.CommunicatorOptions;

/**
 * Where the ranks of a test are, all on the loopback interface.
 *
 * @param options one for each rank; the id is made with the first
 * @param transport what {@link Communicator#transport} must say on the CPU backend
 */
public record Layout(String name, List<CommunicatorOptions> options, String transport) {
  /** The timeout is long, so that only a hang reaches it and a slow machine does not. */
  public static final CommunicatorOptions LOOPBACK =
      ThreadRanks.loopback().withTimeout(Duration.ofMinutes(2));

  static final Backend CPU = Backend.named("cpu");

  public static Layout sharedMemory(int ranks) {
    return new Layout(
        ranks + " ranks in shared memory",
        Collections.nCopies(ranks, LOOPBACK),
        ranks == 1 ? "none" : "shared memory");
  }

  public static Layout tcp(int ranks) {
    return new Layout(
        ranks + " ranks on TCP",
        Collections.nCopies(ranks, LOOPBACK.withSharedMemory(false)),
        ranks == 1 ? "none" : "TCP");
  }

  /** One letter for each rank, which names its host. Some ranks share one, but not all. */
  public static Layout hosts(String letters) {
    return new Layout(
        "ranks on hosts " + letters,
        letters.chars().mapToObj(host -> LOOPBACK.withHost(Character.toString(host))).toList(),
        "shared memory and TCP");
  }

  /** Each way for ranks to be linked, with three of them. */
  static Stream<Layout> eachTransport() {
    return Stream.of(sharedMemory(3), tcp(3), hosts("aba"));
  }

  public Layout encrypted() {
    return new Layout(
        name + " with TLS",
        with(each -> each.withEncryption(true)).options,
        transport.replace("TCP", "TCP with TLS"));
  }

  public Layout with(UnaryOperator<CommunicatorOptions> change) {
    return new Layout(name, options.stream().map(change).toList(), transport);
  }

  /** Runs a body on fresh ranks of the CPU backend. */
  void run(Check.Body body) {
    ThreadRanks.run(CPU, options, body);
  }

  ThreadRanks join() {
    return ThreadRanks.join(CPU, options);
  }

  @Override
  public String toString() {
    return name;
  }
}
