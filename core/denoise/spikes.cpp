#include "denoise/spikes.hpp"

#include <utility>

#include "kernels.hpp"
#include "noise/device_model.hpp"

namespace quell {

SpikeFilter::SpikeFilter(Device &device, const FrameRing &ring)
    : ring_(ring), frames_(device.allocate(ring.buffer().getInfo<CL_MEM_SIZE>(), "the frames without spikes")),
      cleaned_(ring.shape().slots, -1), kernel_(ring.launcher().build(kernels::denoise::spikes, {}), "remove_spikes") {}

Window SpikeFilter::clean(Window window, const FrameNoise &noise) {
    for (int index = -1; index < std::ssize(window.offsets); index++) {
        const int64_t frame = window.frame + (index < 0 ? 0 : window.offsets[index]);
        if (std::exchange(cleaned_[frame % std::ssize(cleaned_)], frame) == frame)
            continue;
        Window single = window;
        single.starts.current = ring_.start(frame);
        for (int plane = 0; plane < QUELL_MAX_PLANES; plane++)
            if (has_plane(ring_.shape().planes, plane))
                clean_plane(single, plane, noise[plane].model, frames_);
    }
    window.frames = frames_;
    return window;
}

void SpikeFilter::clean_plane(const Window &window, int plane, const NoiseModel &model, const cl::Buffer &result) {
    set_arguments(kernel_, 0, window.frames, window.starts.current, ring_.plane(plane), cl_int{ring_.shape().border},
                  for_device(model, ring_.is_difference(plane)), ring_.or_one(window.averaged), result);
    ring_.launcher().on_padded(kernel_, ring_.plane(plane));
}

} // namespace quell
