package org.xccl.job.rank;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;
import org.xccl.job.config.ConfigEntry;

/** How the ranks' own links are made. */
record TransportOptions(ConfigEntry.@Nullable Ports ports, boolean sharedMemory, boolean encrypted)
    implements Serializable {}
