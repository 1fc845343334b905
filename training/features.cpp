// Gives the training the network's input exactly as libquell makes it. features.py is the other side.
#include "api/boundary.hpp"
#include "denoise/analysis.hpp"
#include "denoise/learned.hpp"

using namespace quell;

/// A part of one frame of a clip, in quads.
struct Crop {
    int frame, left, top;
};

/// Serves clips of one format, one at a time.
class Extractor {
public:
    Extractor(const Device &device, const quell_format &format, const quell_denoise_params &params, int crop_side)
        : device_(device.for_filter()), preset_(preset_of(params)), crop_side_(crop_side),
          crop_bytes_(sizeof(cl_half) * crop_side * crop_side * preset_.network.layers[0].inputs),
          source_(device_, Layout(format), 1, "the input"),
          analysis_(device_, {source_.layout(), {}, 1, 0, QUELL_BORDER_MIRROR}, source_, params, device.traits().gpu),
          classic_(device_, analysis_.ring(), preset_.still_search_radius),
          features_(device_, analysis_.ring(), preset_.network.neighbours, true, source_.layout().full_scale(0)),
          guide_(analysis_.ring().allocate_planes(device_, "the guide")),
          crop_(device_.allocate(crop_bytes_, "the features")), params_(params) {
        classic_.prepare(preset_.guide);
    }

    /// `crops` are by rising frame. Each gets its features and their unit, which is 0 if it has none.
    void extract(const std::byte *clip, int count, bool live, std::span<const Crop> crops, std::byte *features,
                 float *units) {
        const int64_t first = stored_;
        for (int frame = 0; !crops.empty(); frame++) {
            const int after = live ? 0 : std::min(preset_.radius, count - 1 - frame);
            while (stored_ <= first + frame + after) {
                const size_t bytes = source_.layout().bytes();
                device_.queue().enqueueWriteBuffer(source_.buffer(), CL_FALSE, 0, bytes,
                                                   clip + (stored_ - first) * bytes);
                analysis_.store(stored_++);
            }
            Window window = analysis_.open({first + frame, frame, after});
            const FrameNoise noise = analysis_.measure(window, params_).working;
            if (crops.front().frame != frame)
                continue;
            window = without_copies(window, noise);
            features_.align(window);
            write_guide(classic_, preset_, window, noise, Features::planes_of(analysis_.ring()), guide_);
            const double unit = features_.set_frame(window, noise, guide_);
            for (; !crops.empty() && crops.front().frame == frame; crops = crops.subspan(1), features += crop_bytes_) {
                *units++ = static_cast<float>(unit);
                if (unit > 0) {
                    features_.write({{{crops.front().left, crops.front().top}}, {{crop_side_, crop_side_}}}, crop_);
                    device_.queue().enqueueReadBuffer(crop_, CL_TRUE, 0, crop_bytes_, features);
                }
            }
        }
        device_.queue().finish();
        stored_++; // A gap, so that nothing sampled ahead is taken for the next clip's.
    }

private:
    Device device_;
    Preset preset_;
    int crop_side_;
    size_t crop_bytes_;
    Frames source_;
    Analysis analysis_;
    ClassicStage classic_;
    Features features_;
    cl::Buffer guide_, crop_;
    quell_denoise_params params_;
    int64_t stored_ = 0;
};

namespace {

const Log to_stderr({[](void *, quell_log_level, const char *message) { std::fprintf(stderr, "%s\n", message); },
                     nullptr});

const Device &default_device() {
    static const Device device = [] {
        quell_device_params params;
        quell_device_defaults(&params, sizeof params);
        return Device(params);
    }();
    return device;
}

} // namespace

/// For square frames of 16-bit planes. Null after an error, which has been printed.
extern "C" Extractor *quell_extractor_create(int preset, int side, int planes, int is_rgb, int log2_subsampling_x,
                                             int log2_subsampling_y, int crop_side) {
    quell_format format;
    quell_format_defaults(&format, sizeof format);
    format.width = format.height = side;
    format.sample = QUELL_SAMPLE_U16;
    format.colour = is_rgb ? QUELL_COLOUR_RGB : QUELL_COLOUR_YUV;
    format.plane_count = planes;
    for (int plane = 1; plane < planes; plane++)
        format.planes[plane] = {plane, 0, 1, log2_subsampling_x, log2_subsampling_y};
    quell_denoise_params params;
    quell_denoise_defaults(&params, sizeof params);
    params.preset = static_cast<quell_preset>(preset);
    params.method = QUELL_DENOISE_LEARNED;
    Extractor *extractor = nullptr;
    guarded(to_stderr, [&] { extractor = new Extractor(default_device(), format, params, crop_side); });
    return extractor;
}

extern "C" int quell_extractor_run(Extractor *extractor, const std::byte *clip, int frames, int live, const Crop *crops,
                                   int crop_count, std::byte *features, float *units) {
    return guarded(to_stderr, [&] {
        extractor->extract(clip, frames, live, {crops, static_cast<size_t>(crop_count)}, features, units);
    });
}
