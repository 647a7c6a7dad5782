// Macros, because OpenCL C reads this file too.
#ifndef SIZES_H
#define SIZES_H

#define THREADS 256
#define TILE 16
#define WIDE_TILE 32
#define TILE_ROWS 8
#define BINS 256
#define MOST_ITERATIONS 256
#define SOFTENING 0.01f
#define RADIUS 2
#define FILTER_SIDE (2 * RADIUS + 1)
#define BITONIC_DISTANCE 64
#define BITONIC_RUN 1024

#endif
