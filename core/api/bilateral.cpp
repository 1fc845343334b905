#include "bilateral/bilateral.hpp"
#include "api/boundary.hpp"

using namespace quell;

void quell_bilateral_defaults(quell_bilateral_params *params, size_t size) {
    quell_bilateral_params defaults{};
    defaults.sigma_s = 3;
    defaults.sigma_r = 0.02;
    write_defaults(params, size, defaults);
}

quell_status quell_bilateral_create(const quell_device *device, const quell_stream_params *stream,
                                    const quell_bilateral_params *params, quell_filter **filter) {
    return create_filter<Bilateral>(device, stream, params, quell_bilateral_defaults, filter);
}

quell_status quell_bilateral_update(quell_filter *filter, const quell_bilateral_params *params) {
    return update_filter<Bilateral>(filter, params, quell_bilateral_defaults);
}
