#include "quell/volume.h"
#include "api/boundary.hpp"
#include "volume/denoising.hpp"
#include "volume/frequency.hpp"

using namespace quell;

struct quell_workspace {
    explicit quell_workspace(const Device &device) : own(device) {}

    Workspace own;
};

static quell_status in_workspace(quell_workspace *workspace, const quell_volume_params *volume,
                                 const std::function<void()> &call) {
    if (!workspace)
        return QUELL_ERROR_ARGUMENT;
    const Log log = workspace->own.device().log();
    return guarded(log, [&] { workspace->own.run(read_params("volume", volume, quell_volume_defaults), call); });
}

quell_status quell_workspace_create(const quell_device *device, quell_workspace **workspace) {
    if (!device || !workspace)
        return QUELL_ERROR_ARGUMENT;
    *workspace = nullptr;
    return guarded(device->device.log(), [&] { *workspace = new quell_workspace(device->device); });
}

void quell_workspace_destroy(quell_workspace *workspace) {
    delete workspace;
}

void quell_volume_defaults(quell_volume_params *params, size_t size) {
    write_defaults(params, size, {});
}

quell_status quell_volume_convolve(quell_workspace *workspace, const quell_volume_params *volume,
                                   const quell_convolve_params *params, const quell_volume *kernel,
                                   const quell_volume *input, const quell_volume *output) {
    return in_workspace(workspace, volume, [&] {
        convolve_volume(workspace->own, read_params("params", params, quell_convolve_defaults), {kernel, "kernel"},
                        {input, "input"}, {output, "output"});
    });
}

quell_status quell_volume_deconvolve(quell_workspace *workspace, const quell_volume_params *volume,
                                     const quell_deconvolve_params *params, const quell_volume *psf,
                                     const quell_volume *input, const quell_volume *output) {
    return in_workspace(workspace, volume, [&] {
        deconvolve_volume(workspace->own, read_params("params", params, quell_deconvolve_defaults),
                          psf ? std::optional(Volume(psf, "PSF")) : std::nullopt, {input, "input"}, {output, "output"});
    });
}

quell_status quell_volume_denoise(quell_workspace *workspace, const quell_volume_params *volume,
                                  const quell_denoise_params *params, const quell_volume *inputs,
                                  const quell_volume *outputs, int count) {
    return in_workspace(workspace, volume, [&] {
        require(inputs && outputs && count > 0, "There must be an input and an output at least");
        std::vector<Volume> sources;
        std::vector<std::optional<Volume>> targets(count);
        for (int time = 0; time < count; time++) {
            sources.emplace_back(&inputs[time], "input");
            if (outputs[time].data)
                targets[time].emplace(&outputs[time], "output");
        }
        denoise_volumes(workspace->own, read_params("params", params, quell_denoise_defaults), sources, targets);
    });
}
