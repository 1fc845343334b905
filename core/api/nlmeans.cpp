#include "nlm/nlmeans.hpp"
#include "api/boundary.hpp"

using namespace quell;

void quell_nlmeans_defaults(quell_nlmeans_params *params, size_t size) {
    quell_nlmeans_params defaults{};
    defaults.s = 1;
    defaults.sc = QUELL_UNSET;
    defaults.h = QUELL_UNSET;
    defaults.cutoff = 1.0 / 255;
    defaults.p = 7;
    defaults.r = 15;
    write_defaults(params, size, defaults);
}

quell_status quell_nlmeans_create(const quell_device *device, const quell_stream_params *stream,
                                  const quell_nlmeans_params *params, quell_filter **filter) {
    return create_filter<Nlmeans>(device, stream, params, quell_nlmeans_defaults, filter);
}

quell_status quell_nlmeans_update(quell_filter *filter, const quell_nlmeans_params *params) {
    return update_filter<Nlmeans>(filter, params, quell_nlmeans_defaults);
}

int quell_nlmeans_reach(const quell_nlmeans_params *params, int *step) {
    return report_reach(params, quell_nlmeans_defaults, reach_of, step);
}
