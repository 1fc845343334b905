#include "denoise/denoise.hpp"
#include "api/boundary.hpp"

#include <cmath>

using namespace quell;

void quell_denoise_defaults(quell_denoise_params *params, size_t size) {
    quell_denoise_params defaults{};
    defaults.strength = defaults.chroma = 1;
    defaults.sigma = defaults.gain = defaults.offset = defaults.readnoise = NAN;
    defaults.preset = QUELL_PRESET_BALANCED;
    defaults.dither = QUELL_UNSET;
    write_defaults(params, size, defaults);
}

quell_status quell_denoise_create(const quell_device *device, const quell_stream_params *stream,
                                  const quell_denoise_params *params, quell_filter **filter) {
    return create_filter<Denoise>(device, stream, params, quell_denoise_defaults, filter);
}

quell_status quell_denoise_update(quell_filter *filter, const quell_denoise_params *params) {
    return update_filter<Denoise>(filter, params, quell_denoise_defaults);
}
