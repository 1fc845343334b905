#include "volume/denoising.hpp"

#include <bit>
#include <numeric>

#include "denoise/options.hpp"
#include "volume/measure.hpp"
#include "volume/porter.hpp"
#include "volume/series.hpp"

namespace quell {
namespace {

/// Four passes over cubes reach 28 samples, so that one volume's tiles give the result of the whole. A series has
/// eight, and the drift, but hardly anything gets through that many.
constexpr int tile_margin = 32;

/// A pilot has lost some of its terms' power, which the last pass makes up for by weighing the noise less.
std::vector<CubePass> cube_passes(quell_preset preset) {
    if (preset == QUELL_PRESET_FAST)
        return {{8, false, 9}, {8, true, 0.6F, true}};
    if (preset == QUELL_PRESET_BALANCED)
        return {{16, false, 9}, {16, true, 1}, {32, true, 0.6F, true}};
    return {{32, false, 9}, {32, true, 1}, {64, true, 0.6F, true}};
}

void check_for_volumes(const quell_denoise_params &params, const std::vector<Volume> &inputs,
                       const std::vector<std::optional<Volume>> &outputs) {
    check_options(params);
    require(params.method != QUELL_DENOISE_LEARNED && !params.repair, "Volumes are denoised with method=classic only");
    require(!params.live && params.show == QUELL_SHOW_RESULT && !params.grain_table,
            "live, show and grain_table are for frames, not for volumes");
    const Size size = inputs[0].size();
    require(size.width >= noise_brick.width && size.height >= noise_brick.height && size.depth >= noise_brick.depth,
            "The volume is ", to_text(size), ", but must be at least ", to_text(noise_brick), " to be denoised");
    for (size_t time = 0; time < inputs.size(); time++) {
        require(inputs[time].size() == size, "The volumes of a series must have one size");
        if (outputs[time])
            outputs[time]->require_output_of(inputs[time]);
    }
}

NoiseModel noise_to_remove(const Volume &input, const quell_denoise_params &params, const Log &log) {
    const NoiseModel model = with_known_values(measure_noise(input, model_of(params)), params, true);
    log(QUELL_LOG_INFO, "Noise of the volume: sigma = ", std::sqrt(model.variance()), ", variance = ", model.gain,
        " * level + ", model.intercept);
    return model.times(params.strength * params.strength);
}

/// One call's buffers, which serve tile after tile.
class VolumeDenoiser {
public:
    /// The result, the samples as they came, their variances and those without spikes.
    static constexpr int buffers = Cubes::buffers + 4;

    VolumeDenoiser(Workspace &workspace, const quell_denoise_params &params, const std::vector<Volume> &inputs,
                   size_t bytes, int window)
        : params_(params), passes_(cube_passes(params.preset)), inputs_(inputs), cubes_(workspace, bytes),
          porter_(workspace, 0, cubes_.scratch()) {
        Device &device = workspace.device();
        result_ = device.allocate(bytes, "the volume");
        if (window > 1)
            series_.emplace(device, cubes_, bytes, window);
        else
            for (cl::Buffer *buffer : {&samples_, &variances_})
                *buffer = device.allocate(bytes, "the volume");
        if (params.spikes == QUELL_SPIKES_REMOVE)
            spiky_ = device.allocate(bytes, "the volume");

        double largest = 0;
        for (const Volume &input : inputs) {
            ranges_.push_back(input.is_float() ? input.range() : SampleRange{0, input.full_scale()});
            largest = std::max<double>({largest, ranges_.back().highest, -ranges_.back().lowest});
        }
        unit_ = unit_for(largest);
        for (const Volume &input : inputs)
            noises_.push_back(cubes_.on_canvas(noise_to_remove(input, params, device.log()), unit_));
    }

    void start(const VolumeTile &tile) {
        tile_ = tile;
        cubes_.resize(canvas_of(tile));
        if (series_)
            series_->restart(0);
    }

    /// Times must rise.
    void denoise(int time) {
        if (series_) {
            if (series_->end() < time - params_.span)
                series_->restart(time - params_.span);
            while (series_->end() < std::min(time + params_.span + 1, static_cast<int>(inputs_.size())))
                series_->add(noises_[series_->end()], std::bind_front(&VolumeDenoiser::load, this, series_->end()));
            series_->denoise(time, params_.span, passes_, result_);
        } else {
            const CanvasNoise &noise = noises_[time];
            load(time, samples_);
            cubes_.for_voxels("find_variances", samples_, noise.gain, noise.intercept, variances_);
            if (params_.strength > 0)
                cubes_.denoise_picture(samples_, variances_, noise, 1, passes_, result_);
        }
        const cl::Buffer &samples = series_ ? series_->samples(time) : samples_;
        const auto keep = static_cast<float>(params_.strength > 0 ? params_.keep : 1);
        if (keep > 0)
            cubes_.for_voxels("combine", keep < 1 ? result_ : samples, 1 - keep, samples, keep, result_);
    }

    void store(int time, const Volume &output) {
        Porter::Outlet outlet = {.factor = unit_};
        if (params_.dither) // The noise's figures are as good as a random number, and no other time changes them.
            outlet.dither = std::bit_cast<cl_uint>(noises_[time].intercept * unit_ * unit_);
        porter_.store(result_, tile_, outlet, output);
    }

    [[nodiscard]] bool is_all_finite(size_t time) const { return ranges_[time].is_all_finite; }

private:
    void load(int time, const cl::Buffer &samples) {
        porter_.load(inputs_[time], tile_, {.factor = 1 / unit_}, spiky_() ? spiky_ : samples);
        const CanvasNoise &noise = noises_[time];
        if (spiky_())
            cubes_.for_voxels("replace_spikes", spiky_, noise.gain, noise.intercept, noise.least, samples);
    }

    const quell_denoise_params &params_;
    std::vector<CubePass> passes_;
    const std::vector<Volume> &inputs_;
    Cubes cubes_;
    Porter porter_;
    std::optional<Series> series_;
    cl::Buffer result_, samples_, variances_, spiky_;
    std::vector<SampleRange> ranges_;
    std::vector<CanvasNoise> noises_;
    float unit_ = 1;
    VolumeTile tile_{};
};

} // namespace

void denoise_volumes(Workspace &workspace, const quell_denoise_params &params, const std::vector<Volume> &inputs,
                     const std::vector<std::optional<Volume>> &outputs) {
    check_for_volumes(params, inputs, outputs);
    const int count = static_cast<int>(inputs.size());
    const int window = params.strength > 0 ? std::min(2 * params.span + 1, count) : 1;
    const Size size = inputs[0].size();
    const auto length = [&](size_t axis, int results) {
        return std::min(results + 2 * tile_margin, sides_of(size)[axis]);
    };
    // Tiles start at multiples of a cube, and so share their grids.
    const auto lay_out = [&](size_t axis, int start, int results) {
        const int first = std::max(start - tile_margin, 0);
        TileAxis own = {std::vector<int>(std::min(start + results + tile_margin, sides_of(size)[axis]) - first),
                        start - first, results};
        std::iota(own.positions.begin(), own.positions.end(), first);
        return own;
    };
    const int buffers = VolumeDenoiser::buffers + (window > 1 ? Series::buffers(window) : 0);
    const Triple results = choose_tiles(size, length, Cubes::side, workspace.most_samples(buffers));
    workspace.device().log()(QUELL_LOG_DEBUG, "Tiles of ", to_text({results[0], results[1], results[2]}));

    const size_t bytes = sizeof(float) * length(0, results[0]) * length(1, results[1]) * length(2, results[2]);
    VolumeDenoiser denoiser(workspace, params, inputs, bytes, window);
    bool is_first_tile = true;
    for_each_tile(size, results, lay_out, [&](const VolumeTile &tile) {
        denoiser.start(tile);
        for (int time = 0; time < count; time++) {
            if (!outputs[time])
                continue;
            const std::future<void> pages = is_first_tile ? claim_pages(*outputs[time]) : std::future<void>();
            denoiser.denoise(time);
            if (pages.valid())
                pages.wait();
            denoiser.store(time, *outputs[time]);
        }
        is_first_tile = false;
    });
    for (int time = 0; time < count; time++)
        if (outputs[time] && !denoiser.is_all_finite(time))
            outputs[time]->take_non_finite(inputs[time]);
}

} // namespace quell
