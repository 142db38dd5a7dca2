package org.xccl.job.checkpoint;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.slf4j.LoggerFactory;
import org.xccl.job.input.StoredPartition;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;

/** On the driver: chooses the checkpoint that each attempt restores, and checks that it suits. */
public final class CheckpointSelector {
  private final String path;
  private final Configuration hadoop;
  private final boolean allowsWarmStart;
  private final Set<String> damaged = new HashSet<>();
  private String firstDamage = "";

  /** The checkpoint that is known to come from other input. */
  private String fromOtherInput = "";

  public CheckpointSelector(String path, Configuration hadoop, boolean allowsWarmStart) {
    this.path = path;
    this.hadoop = hadoop;
    this.allowsWarmStart = allowsWarmStart;
  }

  /** The latest checkpoint that is not known to be damaged. It throws if all are. */
  public RestorePoint choose() {
    try {
      CheckpointFolder folder = CheckpointFolder.create(path, hadoop);
      List<String> names = folder.committed();
      long next = names.isEmpty() ? 1 : CheckpointFolder.numberOf(names.get(0)) + 1;
      String writer = UUID.randomUUID().toString();
      for (String name : names) {
        try {
          if (!damaged.contains(name)) {
            return new RestorePoint(
                folder, writer, next, name, folder.readManifest(name), name.equals(fromOtherInput));
          }
        } catch (DamagedFileException e) {
          skip(name, String.valueOf(e.getMessage()));
        }
      }
      if (!names.isEmpty()) {
        throw new IOException("none of its checkpoints can be restored. " + firstDamage);
      }
      return new RestorePoint(folder, writer, next, "", null, false);
    } catch (IOException e) {
      throw new AttemptFailedException(
          "The checkpoint folder " + path + " cannot be used: " + e.getMessage(), e, Retry.NEVER);
    }
  }

  /** Makes later choices pass over a checkpoint. */
  public void skip(String name, String damage) {
    LoggerFactory.getLogger(CheckpointSelector.class)
        .warn("Looking for a checkpoint before {}: {}", name, damage);
    damaged.add(name);
    firstDamage = firstDamage.isEmpty() ? damage : firstDamage;
  }

  /** For a checkpoint from other input: throws, unless the job asked for a warm start. */
  public void requireWarmStart(RestorePoint point) {
    if (!allowsWarmStart) {
      throw new AttemptFailedException(
          "The checkpoint in "
              + point.folder().root()
              + " was saved from other rows than this job's input has. Use another folder, or call"
              + " warmStart() to go on from that state with these rows. If the input is meant to"
              + " be the same, it must give the same rows each time that it is computed.");
    }
    fromOtherInput = point.name();
  }

  /** The rank count to run with. */
  public static Optional<Integer> ranksFor(RestorePoint point, Optional<Integer> wanted) {
    CheckpointManifest manifest = point.manifest();
    if (manifest == null || !manifest.fixesRankCount()) {
      return wanted;
    }
    int saved = manifest.pieces().size();
    if (wanted.orElse(saved) != saved) {
      throw unsuited(point, "this job has " + wanted.orElse(saved));
    }
    return Optional.of(saved);
  }

  /** Format 1 has no fingerprint, only the row counts that go with states which differ. */
  public void checkRowCounts(RestorePoint point, List<StoredPartition> partitions) {
    CheckpointManifest manifest = point.manifest();
    if (manifest == null || manifest.input() != null || manifest.isShared()) {
      return;
    }
    Map<Integer, Long> rows =
        partitions.stream()
            .filter(stored -> stored.rows() > 0)
            .collect(Collectors.toMap(StoredPartition::partition, StoredPartition::rows));
    if (!rows.equals(manifest.rows()) && !allowsWarmStart) {
      throw unsuited(
          point, "the input's partitions no longer have the row counts that they had then");
    }
  }

  private static AttemptFailedException unsuited(RestorePoint point, String reason) {
    CheckpointManifest manifest = requireNonNull(point.manifest());
    return new AttemptFailedException(
        "The checkpoint in "
            + point.folder().root()
            + (manifest.isShared()
                ? " holds a state that depends on the rows of each of "
                : " holds a different state for each of ")
            + manifest.pieces().size()
            + " ranks, but "
            + reason
            + ". Run it as before, or use another folder.");
  }
}
