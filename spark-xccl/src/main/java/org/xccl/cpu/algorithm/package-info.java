/**
 * The CPU backend's collectives, one algorithm in each file. They are written against links,
 * whatever carries them.
 */
@NullMarked
package org.xccl.cpu.algorithm;

import org.jspecify.annotations.NullMarked;
