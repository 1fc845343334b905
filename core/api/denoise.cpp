#include "denoise/denoise.hpp"
#include "api/boundary.hpp"
#include "grain/recorder.hpp"

#include <cmath>

using namespace quell;

namespace {

void check_show_for_grain(const quell_denoise_params &params) {
    require(params.show == QUELL_SHOW_RESULT, "grain_table describes what the result lacks, so it needs show=result");
}

MakeMethod denoiser_maker(const Device &device, const StreamSpec &spec, const quell_denoise_params &params) {
    const std::shared_ptr<grain::Table> table = params.grain_table ? params.grain_table->table : nullptr;
    if (table) {
        check_show_for_grain(params);
        grain::shape_of(spec); // Refuses before any kernel is compiled.
    }
    return [device, spec, params, table](const StreamSpec &part) -> std::unique_ptr<Method> {
        auto denoiser = std::make_unique<Denoise>(device, part, params);
        if (!table || part.is_second_field)
            return denoiser;
        return std::make_unique<grain::Recorder>(std::move(denoiser), spec, table);
    };
}

void update_denoiser(Method &method, const quell_denoise_params &params) {
    auto *recorder = dynamic_cast<grain::Recorder *>(&method);
    if (recorder)
        check_show_for_grain(params);
    update_method<Denoise>(recorder ? recorder->inner() : method, params);
}

} // namespace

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
    const auto maker = [&](const StreamSpec &spec, const quell_denoise_params &whole) {
        return denoiser_maker(device->device, spec, whole);
    };
    return create_filter(device, stream, params, quell_denoise_defaults, filter, maker);
}

quell_status quell_denoise_update(quell_filter *filter, const quell_denoise_params *params) {
    return update_filter<Denoise>(filter, params, quell_denoise_defaults, update_denoiser);
}

int quell_denoise_reach(const quell_denoise_params *params, int *step) {
    return report_reach(params, quell_denoise_defaults, reach_of, step);
}
