/* libquell: the parts of the frequency-domain filters. SPDX-License-Identifier: MIT
 *
 * Spectra stay on the device between calls. A plan and its spectra serve one thread at a time. */
#ifndef QUELL_FFT_H
#define QUELL_FFT_H

#include "quell/quell.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct quell_fft quell_fft;
typedef struct quell_spectrum quell_spectrum;

/* The shortest length from `least` up that a transform can have: even, at least 16, and with no factor above 7.
 * 0 if `least` is not from 1 to 65536. */
QUELL_API int quell_fft_length(int least);

/* Plans real transforms of width x height samples, each a length from quell_fft_length. It may outlive its device. */
QUELL_API quell_status quell_fft_create(const quell_device *device, int width, int height, quell_fft **fft);
/* Null is allowed. */
QUELL_API void quell_fft_destroy(quell_fft *fft);

/* A spectrum of zeros: `height` rows of width / 2 + 1 complex numbers. It may outlive its plan. */
QUELL_API quell_status quell_spectrum_create(quell_fft *fft, quell_spectrum **spectrum);
/* Null is allowed. */
QUELL_API void quell_spectrum_destroy(quell_spectrum *spectrum);
/* Copy all terms, each as a real and an imaginary part, with no gaps between rows. Frequency 0 is first on each axis.
 */
QUELL_API quell_status quell_spectrum_read(const quell_spectrum *spectrum, float *terms);
QUELL_API quell_status quell_spectrum_write(quell_spectrum *spectrum, const float *terms);

/* spectrum(k) = sum over x of samples(x) exp(-2 pi i k.x / size). The samples are `height` rows of `width` floats with
 * no gaps, and are padded with zeros to the plan's size. */
QUELL_API quell_status quell_fft_forward(quell_spectrum *spectrum, const float *samples, int width, int height);
/* Undoes that, the division by the plan's size included, and writes the top left `width` x `height` samples. */
QUELL_API quell_status quell_fft_inverse(const quell_spectrum *spectrum, float *samples, int width, int height);
/* product = a b, or a conj(b) if `conjugate`. All three are of one plan, and any two may be the same. */
QUELL_API quell_status quell_spectrum_multiply(quell_spectrum *product, const quell_spectrum *a,
                                               const quell_spectrum *b, int conjugate);

#ifdef __cplusplus
}
#endif

#endif
