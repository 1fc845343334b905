#include "volume/frequency.hpp"

#include "base/arithmetic.hpp"
#include "fft/convolve.hpp"
#include "fft/deconvolve.hpp"
#include "fft/lucy.hpp"
#include "volume/impulse.hpp"
#include "volume/porter.hpp"
#include "volume/response.hpp"

namespace quell {
namespace {

/// Where `border` takes the sample at any position from. Negative for none.
int folded(int position, int side, quell_border border) {
    if (border == QUELL_BORDER_CLAMP)
        return std::clamp(position, 0, side - 1);
    if (border == QUELL_BORDER_ZERO)
        return position < side ? position : -1;
    const int period = border == QUELL_BORDER_REPEAT ? side : 2 * side;
    const int phase = (position % period + period) % period;
    return phase < side ? phase : period - 1 - phase;
}

/// A volume as tiles on a canvas of one size. Each lies as a plane does on Engine's, between margins of its neighbours'
/// samples or of the border's.
class Canvases {
public:
    /// `more_buffers` are for the filter, beside the canvas and the gain. It needs one at least.
    Canvases(Workspace &workspace, Size volume, Triple margins, int more_buffers)
        : workspace_(workspace), volume_(volume), margins_(margins),
          border_(workspace.params().border ? workspace.params().border : QUELL_BORDER_MIRROR),
          // A long transform needs one more buffer of its own.
          results_(choose_tiles(volume, std::bind_front(&Canvases::length, this), 1,
                                workspace.most_samples(more_buffers + 3))),
          spectra_(workspace.spectra({length(0, results_[0]), length(1, results_[1]), length(2, results_[2])})) {
        workspace.device().log()(QUELL_LOG_DEBUG, "Tiles of ", to_text({results_[0], results_[1], results_[2]}),
                                 " on a canvas of ", to_text(spectra_.size()));
        while (std::ssize(buffers_) < 2 + more_buffers)
            buffers_.push_back(workspace.device().allocate(spectra_.bytes(), "the transforms"));
    }

    [[nodiscard]] Spectra &spectra() const { return spectra_; }
    [[nodiscard]] const cl::Buffer &canvas() const { return buffers_[0]; }
    [[nodiscard]] const cl::Buffer &gain() const { return buffers_[1]; }
    /// They keep nothing from one tile to the next.
    [[nodiscard]] std::span<const cl::Buffer> others() const { return std::span(buffers_).subspan(2); }

    /// Calls `filter` with each tile on the canvas.
    void run(const Volume &input, const Porter::Intake &intake, const std::function<void()> &filter,
             const Porter::Outlet &outlet, const Volume &output) const {
        Porter porter(workspace_, 2, others()[0]);
        const std::shared_future<void> pages = claim_pages(output);
        for_each_tile(volume_, results_, std::bind_front(&Canvases::lay_out, this), [&](const VolumeTile &tile) {
            porter.load(input, tile, intake, canvas());
            filter();
            pages.wait();
            porter.store(canvas(), tile, outlet, output);
        });
    }

    /// The same for a product with the gain, of which `factor` times `sum` is the first term. `black` is left out of
    /// it.
    void filter(const Volume &input, bool conjugate, double sum, double factor, double black,
                const Volume &output) const {
        // What all samples have in common goes round the transforms, whose rounding would drown a faint picture on it.
        const SampleRange range = input.range();
        const double level = std::clamp<double>(black, range.lowest, range.highest);
        const double unit = unit_for(std::max(range.highest - level, level - range.lowest) +
                                     (border_ == QUELL_BORDER_ZERO ? std::abs(level - black) : 0));
        const Porter::Intake intake = {.factor = static_cast<float>(1 / unit),
                                       .term = static_cast<float>(-level / unit),
                                       .outside = static_cast<float>((black - level) / unit)};
        run(
            input, intake, [&] { spectra_.filter(canvas(), gain(), conjugate); },
            {static_cast<float>(unit * factor), static_cast<float>((level - black) * sum * factor + black)}, output);
        if (!range.is_all_finite)
            output.take_non_finite(input);
    }

private:
    [[nodiscard]] int length(size_t axis, int results) const {
        const int side = sides_of(volume_)[axis];
        const int period = border_ == QUELL_BORDER_REPEAT ? side : border_ == QUELL_BORDER_MIRROR ? 2 * side : 0;
        // Any number of periods is as good as no end.
        const int periods = period ? round_up(fast_length(1), period) : 0;
        const int padded = fast_length(results + 2 * margins_[axis]);
        return periods == fast_length(periods) ? std::min(padded, periods) : padded;
    }

    [[nodiscard]] TileAxis lay_out(size_t axis, int start, int count) const {
        const int whole = length(axis, results_[axis]);
        TileAxis own = {std::vector<int>(whole), 0, count};
        for (int at = 0; at < whole; at++)
            own.positions[at] =
                folded(start + (2 * at < count + whole ? at : at - whole), sides_of(volume_)[axis], border_);
        return own;
    }

    Workspace &workspace_;
    Size volume_;
    Triple margins_;
    quell_border border_;
    Triple results_;
    Spectra &spectra_;
    std::vector<cl::Buffer> buffers_;
};

/// A volume pays for its margins on three axes, so a response that rings on is cut off after twice the PSF's reach.
Triple margins_for(const VolumeImpulse &psf, const quell_deconvolve_params &params) {
    constexpr int always_affordable = 32;
    Triple margins{};
    for (size_t axis = 0; axis < margins.size(); axis++)
        margins[axis] = std::min(deconvolution_reach(psf.sums_along(axis), psf.centre()[axis], params),
                                 std::max(2 * psf.reach(axis), always_affordable));
    return margins;
}

void iterate_volume(Workspace &workspace, const quell_deconvolve_params &params, const VolumeImpulse &psf,
                    const Volume &input, const Volume &output) {
    const bool iterates = params.iterations > 0;
    const Canvases canvases(workspace, input.size(), iterates ? margins_for(psf, params) : Triple{},
                            lucy_buffers(params.accelerate == 1));
    psf.transform(canvases.spectra(), canvases.gain());
    const auto iterate = [&] {
        richardson_lucy(canvases.spectra(), canvases.canvas(), canvases.gain(), psf.size(), params.iterations,
                        canvases.others());
    };
    const SampleRange range = input.range();
    const float unit = unit_for(range.highest - params.offset);
    if (iterates)
        canvases.run(input, {1 / unit, static_cast<float>(-params.offset / unit), 0}, iterate,
                     {unit, static_cast<float>(params.offset)}, output);
    else
        canvases.run(input, {}, iterate, {}, output);
    if (!range.is_all_finite)
        output.take_non_finite(input);
}

} // namespace

void convolve_volume(Workspace &workspace, const quell_convolve_params &given, const Volume &kernel,
                     const Volume &input, const Volume &output) {
    const quell_convolve_params params = checked(given);
    require(params.domain == QUELL_DOMAIN_SPACE, "domain=frequency is for planes, not for volumes");
    output.require_output_of(input);
    VolumeImpulse impulse(kernel, params.background, "kernel");
    double factor = 1;
    if (params.normalize)
        impulse.normalize("Set normalize=0");
    else
        factor = impulse.tame() / kernel.full_scale();
    const Canvases canvases(workspace, input.size(), {impulse.reach(0), impulse.reach(1), impulse.reach(2)}, 1);
    impulse.transform(canvases.spectra(), canvases.gain());
    canvases.filter(input, params.mode == QUELL_MODE_CORRELATE, impulse.sum(), factor, 0, output);
}

void deconvolve_volume(Workspace &workspace, quell_deconvolve_params params, const std::optional<Volume> &psf,
                       const Volume &input, const Volume &output) {
    check_options(params);
    const auto fwhm = std::span(workspace.params().fwhm);
    require(params.fwhm == 0, "A volume's fwhm is three numbers, in quell_volume_params");
    require(psf.has_value() != (std::ranges::max(fwhm) > 0), "Deconvolution needs either a PSF or fwhm");
    require(params.background == 0 || psf, "background is for a measured PSF, not for fwhm");
    output.require_output_of(input);
    if (params.accelerate == QUELL_UNSET)
        params.accelerate = 1;
    VolumeImpulse impulse = psf ? VolumeImpulse(*psf, params.background, "PSF") : VolumeImpulse(fwhm);
    impulse.normalize("Deconvolution always has to normalize it");
    if (psf && params.centre == QUELL_CENTRE_PEAK)
        impulse.centre_on_peak();
    if (params.method == QUELL_DECONVOLVE_RL)
        return iterate_volume(workspace, params, impulse, input, output);

    const Canvases canvases(workspace, input.size(), margins_for(impulse, params), 1);
    impulse.transform(canvases.spectra(), canvases.canvas());
    canvases.spectra().make_gain("wiener_gain", canvases.gain(), canvases.canvas(), static_cast<float>(params.noise));
    canvases.filter(input, false, 1, 1, params.offset, output);
}

} // namespace quell
