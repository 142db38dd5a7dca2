package org.xccl.job;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** How the ranks' own links are made. */
record TransportOptions(Setting.@Nullable Ports ports, boolean sharedMemory, boolean encrypted)
    implements Serializable {}
