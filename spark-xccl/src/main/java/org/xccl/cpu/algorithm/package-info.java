/**
 * The CPU backend's collectives, one algorithm in each file. They are written against {@link
 * org.xccl.cpu.algorithm.SendRecv}, whatever carries the bytes. A new all-reduce follows {@link
 * org.xccl.cpu.algorithm.AllReduceAlgorithm}, and gets a branch in {@code AlgorithmTable}. Not a
 * stable API.
 */
@NullMarked
package org.xccl.cpu.algorithm;

import org.jspecify.annotations.NullMarked;
