package org.xccl.job.checkpoint;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;

/** In a task: restores and saves a rank's part of the checkpoints in a folder. */
public final class RankCheckpoints {
  private final RestorePoint start;
  private final CheckpointFolder folder;
  private final int rank;
  private final ShareFingerprint fingerprint;
  private final List<List<Integer>> splitIds;
  private ShareFingerprint.@Nullable Gathered gathered;
  private String latest;
  private @Nullable CheckpointManifest manifest;
  private long nextNumber;

  /** The folder with the present shares' row hashes; empty if none is known. */
  private String rowHashes = "";

  private long keepUpTo;

  /** Throws if this rank's state is damaged, while the driver can still choose another. */
  public RankCheckpoints(
      RestorePoint start, int rank, ShareFingerprint fingerprint, List<List<Integer>> splitIds) {
    this.start = start;
    this.folder = start.folder();
    this.rank = rank;
    this.fingerprint = fingerprint;
    this.splitIds = splitIds;
    this.latest = start.name();
    this.manifest = start.manifest();
    this.nextNumber = start.nextNumber();
    var unused = read(Retry.FROM_EARLIER_CHECKPOINT);
  }

  /** A collective. Every rank throws unless the ranks have the rows that the checkpoint needs. */
  public void checkRows(Communicator comm) {
    gathered = fingerprint.gather(comm);
    CheckpointManifest.Input saved = manifest == null ? null : manifest.input();
    if (saved == null || start.isWarmStart()) {
      // Format 1 has no fingerprint, so it too may come from other input, and is never deleted.
      keepUpTo = nextNumber - 1;
      return;
    }
    keepUpTo = saved.keepUpTo();
    if (!saved.fingerprint().equals(gathered.input())) {
      throw new AttemptFailedException(
          "The input is not the checkpoint's.", null, Retry.AS_WARM_START);
    }
    if (saved.shares().equals(gathered.shares())) {
      rowHashes = saved.rowHashes();
    } else if (saved.shares().size() == comm.size()) {
      throw new AttemptFailedException(
          "The ranks do not have the rows that they had at the checkpoint.",
          null,
          Retry.WITH_SAVED_SHARES);
    }
  }

  /** The store for the rank's function, whose saves are collectives on this communicator. */
  public CheckpointStore on(Communicator comm) {
    return new CheckpointStore() {
      @Override
      public Optional<byte[]> restore() {
        return read(Retry.NEVER);
      }

      @Override
      public void save(byte[] state, boolean dependsOnRows) {
        write(comm, state, dependsOnRows);
      }
    };
  }

  private Optional<byte[]> read(Retry ifDamaged) {
    try {
      return manifest == null
          ? Optional.empty()
          : Optional.of(folder.readState(latest, manifest, rank));
    } catch (IOException e) {
      throw new AttemptFailedException(
          "Cannot restore " + latest + " in " + folder.root() + ": " + e.getMessage(),
          e,
          e instanceof DamagedFileException ? ifDamaged : Retry.NEVER);
    }
  }

  /** A collective. The state depends on the rows if any rank says so. */
  private void write(Communicator comm, byte[] state, boolean dependsOnRows) {
    int width = 33; // a SHA-256 sum and the flag
    byte[] own = Arrays.copyOf(DigestUtils.sha256(state), width);
    own[width - 1] = (byte) (dependsOnRows ? 1 : 0);
    byte[] all = new byte[width * comm.size()];
    comm.allGather(XcclBuffer.of(own), XcclBuffer.of(all));
    List<String> sums =
        IntStream.range(0, comm.size())
            .mapToObj(each -> HexFormat.of().formatHex(all, width * each, width * (each + 1) - 1))
            .toList();
    boolean shared = Set.copyOf(sums).size() == 1;
    String name = CheckpointFolder.name(CheckpointFolder.CHECKPOINT, nextNumber, start.writer());
    String hashes =
        rowHashes.isEmpty()
            ? CheckpointFolder.name(CheckpointFolder.ROWS, nextNumber, start.writer())
            : rowHashes;
    CheckpointManifest next =
        new CheckpointManifest(
            CheckpointManifest.FORMAT,
            shared ? List.of(sums.get(0)) : sums,
            splitIds,
            null,
            new CheckpointManifest.Input(
                requireNonNull(gathered).input(),
                gathered.shares(),
                hashes,
                IntStream.rangeClosed(1, comm.size()).anyMatch(each -> all[width * each - 1] != 0),
                keepUpTo));
    try {
      if (rowHashes.isEmpty()) {
        folder.writeRankFile(hashes, rank, fingerprint::writeHashes);
      }
      if (!shared || rank == 0) {
        folder.writeRankFile(name, rank, out -> out.write(state));
      }
      comm.barrier();
      if (rank == 0) {
        folder.commit(name, next);
        folder.prune(keepUpTo, nextNumber, stillNeeded(hashes));
      }
      comm.barrier();
    } catch (IOException e) {
      throw new XcclException(
          "Cannot save a checkpoint in " + folder.root() + ": " + e.getMessage(), e);
    }
    latest = name;
    manifest = next;
    rowHashes = hashes;
    nextNumber++;
  }

  /** The checkpoint before the new one stays, in case the new one is damaged. */
  private Set<String> stillNeeded(String newHashes) {
    Set<String> names = new HashSet<>(List.of(latest, newHashes));
    if (manifest != null && manifest.input() != null) {
      names.add(manifest.input().rowHashes());
    }
    return names;
  }
}
