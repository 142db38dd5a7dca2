package org.xccl.transport;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * One rank's links to all the others. The shared-memory links are added while the ranks join, and
 * every other link is made when it is first asked for.
 */
public final class Transport {
  /** Makes a link that has not connected yet. */
  public interface LinkFactory {
    /** With {@code initiates}, this rank opens the connection; otherwise the peer does. */
    Link create(int peer, Channel channel, boolean initiates);
  }

  private final int rank;
  private final LinkFactory factory;
  private final IdleStrategy idleStrategy;

  // A peer may connect at any time, so the network thread makes links too.
  private final AtomicReferenceArray<@Nullable Link> data;
  private final AtomicReferenceArray<@Nullable Link> callsTo;
  private final AtomicReferenceArray<@Nullable Link> callsFrom;

  public Transport(int rank, int size, LinkFactory factory, IdleStrategy idleStrategy) {
    this.rank = rank;
    this.factory = factory;
    this.idleStrategy = idleStrategy;
    data = new AtomicReferenceArray<>(size);
    callsTo = new AtomicReferenceArray<>(size);
    callsFrom = new AtomicReferenceArray<>(size);
  }

  /** Uses these links for a peer, each in both directions, in place of the factory's. */
  public void add(int peer, Link dataLink, Link callsLink) {
    data.set(peer, dataLink);
    callsTo.set(peer, callsLink);
    callsFrom.set(peer, callsLink);
  }

  /** The link for user data, in both directions. The lower rank connects. */
  public Link data(int peer) {
    Link link = data.get(peer);
    return link != null ? link : create(data, peer, Channel.DATA, rank < peer);
  }

  /** The link on which this rank announces its calls to a peer. */
  public Link callsTo(int peer) {
    Link link = callsTo.get(peer);
    return link != null ? link : create(callsTo, peer, Channel.CALLS, true);
  }

  /** The link on which a peer announces its calls to this rank. */
  public Link callsFrom(int peer) {
    Link link = callsFrom.get(peer);
    return link != null ? link : create(callsFrom, peer, Channel.CALLS, false);
  }

  /** Whether a peer can have announced anything yet. */
  public boolean hasCallsFrom(int peer) {
    return callsFrom.get(peer) != null;
  }

  private Link create(
      AtomicReferenceArray<@Nullable Link> links, int peer, Channel channel, boolean initiates) {
    links.compareAndSet(peer, null, factory.create(peer, channel, initiates));
    return requireNonNull(links.get(peer));
  }

  public int size() {
    return data.length();
  }

  public int rank() {
    return rank;
  }

  /** How to wait when a link makes no progress. */
  public IdleStrategy idleStrategy() {
    return idleStrategy;
  }
}
