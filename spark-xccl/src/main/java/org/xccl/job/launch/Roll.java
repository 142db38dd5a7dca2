package org.xccl.job.launch;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.xccl.job.event.Messages;
import org.xccl.job.event.RollMessage;

/**
 * On the driver: the tasks of an ordinary stage that have reported, which of them are ranks, and
 * their rendezvous. Spark's RPC threads and the job's thread both use it.
 *
 * <p>Only the first task of a partition to report counts. A retried or speculative copy gets no
 * answer until the attempt is over: it must not run the function, and its success would make Spark
 * kill the first.
 */
final class Roll {
  private static final byte[] DISMISSAL = {};

  /** A task that has reported, and waits for its answer. */
  record Entry(RollMessage.Present task, CompletableFuture<byte[]> answer) {}

  private final Map<Integer, Entry> byPartition = new TreeMap<>();
  private final List<Entry> copies = new ArrayList<>();
  private final List<Entry> members = new ArrayList<>();
  private final Map<Integer, String> texts = new TreeMap<>();
  private CompletableFuture<byte[]> gathered = new CompletableFuture<>();
  private boolean isClosed;
  private boolean isOver;
  private int finished;

  synchronized CompletableFuture<byte[]> receive(byte[] bytes) {
    RollMessage message = Messages.fromBytes(bytes, RollMessage.class);
    if (isOver) {
      return CompletableFuture.completedFuture(DISMISSAL);
    } else if (message instanceof RollMessage.Present task) {
      return add(new Entry(task, new CompletableFuture<>()));
    } else if (message instanceof RollMessage.AllGather part) {
      return add(part);
    }
    if (++finished == members.size()) {
      dismiss(byPartition.values());
    }
    return CompletableFuture.completedFuture(DISMISSAL);
  }

  private CompletableFuture<byte[]> add(Entry entry) {
    int partition = entry.task.partition();
    Entry first = byPartition.putIfAbsent(partition, entry);
    if (isClosed && (first == null || !members.contains(first))) {
      entry.answer.complete(DISMISSAL);
    } else if (first != null) {
      copies.add(entry);
    }
    notifyAll();
    return entry.answer;
  }

  private CompletableFuture<byte[]> add(RollMessage.AllGather part) {
    CompletableFuture<byte[]> round = gathered;
    texts.put(part.index(), part.text());
    if (texts.size() == members.size()) {
      round.complete(Messages.toBytes(texts.values().toArray(String[]::new)));
      texts.clear();
      gathered = new CompletableFuture<>();
    }
    return round;
  }

  /** The tasks that count, once there are more than so many or the time is up. */
  synchronized List<RollMessage.Present> awaitMoreThan(int known, Duration limit)
      throws InterruptedException {
    if (byPartition.size() <= known) {
      TimeUnit.NANOSECONDS.timedWait(this, limit.toNanos());
    }
    return byPartition.values().stream().map(Entry::task).toList();
  }

  /** Tells the ranks their slots, and lets all others end but those that keep cores for a rank. */
  synchronized void close(RankSelection selection) {
    isClosed = true;
    selection
        .ranks()
        .forEach((task, slot) -> {
          Entry member = requireNonNull(byPartition.get(task.partition()));
          members.add(member);
          member.answer.complete(Messages.toBytes(slot));
        });
    dismiss(
        byPartition.values().stream()
            .filter(entry -> !selection.coreHolders().contains(entry.task))
            .toList());
  }

  /** Answers every task that still waits. */
  synchronized void end() {
    isOver = true;
    dismiss(byPartition.values());
    dismiss(copies);
    gathered.complete(DISMISSAL);
  }

  /** It has no effect on those that have had their answer. */
  private static void dismiss(Collection<Entry> entries) {
    entries.forEach(entry -> entry.answer.complete(DISMISSAL));
  }
}
