package org.xccl.memory;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A mapped file in {@code /dev/shm} that has no name. It is unlinked before it gets a size, so a
 * killed process leaves no memory behind, and peers open it through {@code /proc/PID/fd}, which the
 * kernel allows only to the same user.
 */
public final class SharedFile {
  private static final Path FOLDER = Path.of("/dev/shm");
  private static final SecureRandom TOKENS = new SecureRandom();
  private static final byte[] ZEROS = new byte[64 << 10];
  private static final AtomicInteger OPEN = new AtomicInteger();
  private static final long PID = ProcessHandle.current().pid();
  private static final String NAME = "xccl-";

  static {
    StaleFileCleaner.remove(FOLDER, NAME);
  }

  /**
   * What another process needs to map a file.
   *
   * @param token the random part of its former name, which tells it from a later use of {@code fd}
   */
  public record Handle(long pid, long fd, long token, long bytes) {
    public static final int LONGS = 4;

    public static Handle read(long[] longs, int at) {
      return new Handle(longs[at], longs[at + 1], longs[at + 2], longs[at + 3]);
    }

    public void write(long[] longs, int at) {
      longs[at] = pid;
      longs[at + 1] = fd;
      longs[at + 2] = token;
      longs[at + 3] = bytes;
    }

    private Path link() {
      return Path.of("/proc/" + pid + "/fd/" + fd);
    }
  }

  private final RandomAccessFile file;
  private final FileMapping mapping;
  private final Handle handle;
  private final AtomicBoolean descriptorOpen = new AtomicBoolean(true);
  private volatile boolean outlivesClose;

  private SharedFile(RandomAccessFile file, FileMapping mapping, Handle handle) {
    this.file = file;
    this.mapping = mapping;
    this.handle = handle;
    OPEN.incrementAndGet();
  }

  /** Makes a sparse file. Only the parts that have been {@link #reserve}d may be touched. */
  static SharedFile create(long bytes) throws IOException {
    long token = TOKENS.nextLong();
    Path path = Files.createTempFile(FOLDER, prefix(token), "");
    RandomAccessFile file;
    try {
      file = new RandomAccessFile(path.toFile(), "rw");
    } finally {
      Files.delete(path);
    }
    try {
      file.setLength(bytes);
      Handle handle = new Handle(PID, RawMemory.numberOf(file.getFD()), token, bytes);
      FileMapping mapping =
          FileMapping.retain(
              token, () -> file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, bytes));
      return new SharedFile(file, mapping, handle);
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  /** How many of these files have a descriptor open in this process. */
  static int openCount() {
    return OPEN.get();
  }

  /** Fills a range with zeros. Touching a page that the file system cannot back is a bus error. */
  void reserve(long at, long bytes) throws IOException {
    if (bytes > FOLDER.toFile().getUsableSpace()) {
      throw new IOException(FOLDER + " has no room for " + bytes + " bytes");
    }
    // Not through the FileChannel: an interrupt would close the file, which other buffers share.
    file.seek(at);
    for (long done = 0; done < bytes; done += ZEROS.length) {
      file.write(ZEROS, 0, (int) Math.min(ZEROS.length, bytes - done));
    }
  }

  /** The mapping of a file of this or another process. The caller must release it. */
  static FileMapping attach(Handle handle) throws IOException {
    return FileMapping.retain(handle.token(), () -> map(handle));
  }

  private static ByteBuffer map(Handle handle) throws IOException {
    if (!Files.readSymbolicLink(handle.link()).toString().contains(prefix(handle.token()))) {
      throw new IOException(handle.link() + " is not the shared memory that was announced");
    }
    try (FileChannel channel =
        FileChannel.open(handle.link(), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      return channel.map(FileChannel.MapMode.READ_WRITE, 0, handle.bytes());
    }
  }

  /** Names the set of processes that can reach each other's files; empty where none can. */
  public static Optional<String> shmDomain() {
    try {
      return Optional.of(
          Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip()
              + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"))
              + Files.readSymbolicLink(Path.of("/proc/self/ns/mnt"))
              + System.getProperty("user.name"));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  public Handle handle() {
    return handle;
  }

  /** Where in the file a slice of its mapping starts. */
  public long positionOf(long address) {
    return address - RawMemory.offsetOf(mapping.buffer());
  }

  FileMapping mapping() {
    return mapping;
  }

  /** Keeps the pages until the last process unmaps them, for peers that may still be using them. */
  public void outliveClose() {
    outlivesClose = true;
  }

  /**
   * Frees the pages from this position on at once, even if other processes map them, unless {@link
   * #outliveClose} was called. They read as zeros afterwards, but a peer that touched one during
   * this call would get a bus error.
   */
  void freePagesFrom(long position) {
    try {
      if (!outlivesClose && position < handle.bytes()) {
        file.setLength(position);
        file.setLength(handle.bytes());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** No further process can map the file after this. The mappings that exist stay valid. */
  public void closeDescriptor() {
    if (descriptorOpen.getAndSet(false)) {
      OPEN.decrementAndGet();
      try {
        file.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** The remaining pages are freed when the last process unmaps them. */
  void close() {
    mapping.release();
    closeDescriptor();
  }

  private static String prefix(long token) {
    return NAME + Long.toHexString(token) + "-";
  }
}
