/* libquell: filters for z-stacks, each one call for a whole volume. SPDX-License-Identifier: MIT
 *
 * A volume that does not fit the device goes in overlapping tiles. Errors and structs are as in quell.h. */
#ifndef QUELL_VOLUME_H
#define QUELL_VOLUME_H

#include "quell/quell.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Samples in the caller's host memory, in the machine's byte order and at any alignment. An output has its input's size
 * and units, may have another type, and must not overlap an input. Integers are rounded and clipped. A NaN or an
 * infinity is read as the mean of its neighbours in the slice, and passes to an output of floats. */
typedef struct quell_volume {
    void *data; /* The first sample of the first slice. */
    quell_sample sample;
    int width, height, depth;
    ptrdiff_t row_stride, slice_stride; /* In bytes, and may be negative. */
} quell_volume;

/* Keeps the last plan and some pinned memory, which make the next call faster. It holds no volume between calls, serves
 * one thread at a time, and may outlive its device. */
typedef struct quell_workspace quell_workspace;

QUELL_API quell_status quell_workspace_create(const quell_device *device, quell_workspace **workspace);
/* Null is allowed. */
QUELL_API void quell_workspace_destroy(quell_workspace *workspace);

typedef enum quell_volume_kernel {
    QUELL_VOLUME_KERNEL_AUTO,
    QUELL_VOLUME_KERNEL_GPU, /* Work-groups, and VkFFT. */
    QUELL_VOLUME_KERNEL_CPU  /* Vectors. */
} quell_volume_kernel;

/* What a call on volumes takes in place of quell_stream_params. */
typedef struct quell_volume_params {
    size_t size;
    double memory;  /* The most device memory for a tile, in MiB. Default 0: two thirds of the device's. */
    double fwhm[3]; /* Of a Gaussian PSF along z, y and x, in samples, in place of a measured one. Default 0: none. */
    quell_interrupt interrupt;  /* Default: none. The workspace can be used again after it. */
    quell_border border;        /* Of the frequency-domain filters. Default: MIRROR. */
    quell_volume_kernel kernel; /* Anything but AUTO is for tests and benchmarks. */
} quell_volume_params;

QUELL_API void quell_volume_defaults(quell_volume_params *params, size_t size);

/* The kernel has any size, and `domain` must be SPACE. */
QUELL_API quell_status quell_volume_convolve(quell_workspace *workspace, const quell_volume_params *volume,
                                             const quell_convolve_params *params, const quell_volume *kernel,
                                             const quell_volume *input, const quell_volume *output);

/* `psf` is null where `volume` gives fwhm. The fwhm of `params` is for planes, and must be 0. */
QUELL_API quell_status quell_volume_deconvolve(quell_workspace *workspace, const quell_volume_params *volume,
                                               const quell_deconvolve_params *params, const quell_volume *psf,
                                               const quell_volume *input, const quell_volume *output);

/* Denoises `count` volumes that follow each other in time, or just one. Each has at least 8 x 8 x 4 samples. A result
 * depends on the `span` volumes on either side of it and on no others; one whose `data` is null is not made.
 * It takes strength, keep, the known noise, preset, model, dither, span and spikes from `params`, and refuses `live`,
 * `show`, `repair`, `grain_table` and the learned method. */
QUELL_API quell_status quell_volume_denoise(quell_workspace *workspace, const quell_volume_params *volume,
                                            const quell_denoise_params *params, const quell_volume *inputs,
                                            const quell_volume *outputs, int count);

#ifdef __cplusplus
}
#endif

#endif
