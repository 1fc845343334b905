// The three filters in the frequency domain.
#include "api/boundary.hpp"
#include "fft/bandpass.hpp"
#include "fft/convolve.hpp"
#include "fft/deconvolve.hpp"

using namespace quell;

void quell_convolve_defaults(quell_convolve_params *params, size_t size) {
    quell_convolve_params defaults{};
    defaults.normalize = QUELL_UNSET;
    write_defaults(params, size, defaults);
}

quell_status quell_convolve_create(const quell_device *device, const quell_stream_params *stream,
                                   const quell_convolve_params *params, quell_filter **filter) {
    return create_filter<Convolve>(device, stream, params, quell_convolve_defaults, filter);
}

void quell_deconvolve_defaults(quell_deconvolve_params *params, size_t size) {
    quell_deconvolve_params defaults{};
    defaults.noise = 0.01;
    defaults.iterations = 10;
    defaults.accelerate = QUELL_UNSET;
    write_defaults(params, size, defaults);
}

quell_status quell_deconvolve_create(const quell_device *device, const quell_stream_params *stream,
                                     const quell_deconvolve_params *params, quell_filter **filter) {
    return create_filter<Deconvolve>(device, stream, params, quell_deconvolve_defaults, filter);
}

quell_status quell_deconvolve_update(quell_filter *filter, const quell_deconvolve_params *params) {
    return update_filter<Deconvolve>(filter, params, quell_deconvolve_defaults);
}

void quell_bandpass_defaults(quell_bandpass_params *params, size_t size) {
    quell_bandpass_params defaults{};
    defaults.smallest = 3;
    defaults.largest = 40;
    defaults.stripe_length = 200;
    defaults.stripe_width = 10;
    write_defaults(params, size, defaults);
}

quell_status quell_bandpass_create(const quell_device *device, const quell_stream_params *stream,
                                   const quell_bandpass_params *params, quell_filter **filter) {
    return create_filter<Bandpass>(device, stream, params, quell_bandpass_defaults, filter);
}
