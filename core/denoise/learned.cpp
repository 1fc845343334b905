#include "denoise/learned.hpp"

#include "base/arithmetic.hpp"

namespace quell {
namespace {

const ClassicRecipe further_smoothing = {.passes = {{4, false}}, .still_passes = {}, .has_coarse_scale = false};

} // namespace

Window without_copies(const Window &window, const FrameNoise &noise) {
    return noise[0].is_repeated ? window.alone() : window;
}

void write_guide(ClassicStage &classic, const Preset &preset, const Window &window, FrameNoise noise, unsigned planes,
                 const cl::Buffer &guide) {
    for (PlaneNoise &plane : noise)
        plane.is_still = plane.is_still && window.starts.count == 0;
    classic.run(preset.guide, window, noise, {1, 1, 1, 1}, planes, guide);
}

LearnedStage::LearnedStage(Device &device, const FrameRing &ring, ClassicStage &classic, const Preset &preset,
                           quell_network_kernel kernel, double white, cl_int2 largest_tile)
    : ring_(ring), classic_(classic), preset_(preset),
      across_(cut(ring.plane(0).width, largest_tile.s[0], preset.network)),
      down_(cut(ring.plane(0).height, largest_tile.s[1], preset.network)),
      features_(device, ring, preset.network.neighbours, Convolver::has_halves(kernel), white),
      network_(device, preset.network, Convolver(device, kernel),
               static_cast<size_t>(std::ranges::max(across_, {}, &Span::size).size) *
                   std::ranges::max(down_, {}, &Span::size).size),
      guide_(ring.allocate_planes(device, "the network's guide")), correct_(features_.program(), "correct"),
      copy_(ring.launcher().kernel("reduce")) {
    classic.prepare(preset.guide);
    classic.prepare(further_smoothing);
}

/// Tiles overlap by the network's reach, so the result is that of one large tile.
std::vector<LearnedStage::Span> LearnedStage::cut(int samples, int largest, const NetworkWeights &weights) {
    const int alignment = Network::alignment(weights);
    const int reach = Network::reach(weights);
    const int quads = round_up(divide_up(samples, 2), alignment);
    const int count = quads <= largest ? 1 : divide_up(quads - 2 * reach, largest - 2 * reach);
    const int step = count == 1 ? quads : round_up(divide_up(quads - 2 * reach, count), alignment);
    std::vector<Span> spans;
    for (int first = 0; first < quads; first += spans.back().inner_size) {
        const int origin = std::max(first - reach, 0);
        const int end = std::min(origin + step + 2 * reach, quads);
        spans.push_back({origin, end - origin, first, (end < quads ? end - reach : end) - first});
    }
    return spans;
}

void LearnedStage::run(const Window &whole, const FrameNoise &noise, const PlaneStrengths &strengths,
                       const cl::Buffer &result) {
    bool is_render = noise[0].drawn_detail.has_value();
    for (int plane = 0; has_plane(planes(), plane); plane++)
        is_render &= noise[plane].model.variance() == 0;
    const Window window = without_copies(whole, noise);
    write_guide(classic_, preset_, window, noise, planes(), guide_);
    const double unit = is_render ? 0 : features_.set_frame(window, noise, guide_);
    if (unit == 0)
        return classic_.run(preset_.guide, window, noise, {}, planes(), result);

    // The network has no strength. Below 1, less of its change is made. Above, its result is shrunk again.
    cl_float4 units{};
    for (int plane = 0; has_plane(planes(), plane); plane++) {
        // As the colour of a black-and-white film is.
        const bool is_blank = noise[plane].darkest == noise[plane].brightest && noise[plane].model.variance() == 0;
        units.s[plane] = is_blank ? 0 : static_cast<float>(unit * std::min(strengths[plane], 1.0));
    }
    correct(window, units, result);
    for (int plane = 0; has_plane(planes(), plane); plane++) {
        if (strengths[plane] <= 1)
            continue;
        set_arguments(copy_, 0, result, ring_.plane(plane), 1, guide_, ring_.plane(plane));
        ring_.launcher().on_padded(copy_, ring_.plane(plane));
        FrameNoise seen{};
        seen[plane].model = noise[plane].model;
        PlaneStrengths excess{};
        excess[plane] = strengths[plane] - 1;
        classic_.run(further_smoothing, window.with_planes(guide_), seen, excess, 1U << plane, result);
    }
}

void LearnedStage::correct(const Window &window, cl_float4 units, const cl::Buffer &result) {
    const cl_int2 subsampling = ring_.subsampling(planes() == 1 ? 0 : 1);
    const auto count_items = [](int quads, int log2_subsampling) { return quads >> std::max(log2_subsampling - 1, 0); };
    for (const Span &y : down_) {
        for (const Span &x : across_) {
            const QuadTile tile = {{{x.origin, y.origin}}, {{x.size, y.size}}};
            const QuadTile inner = {{{x.inner_origin, y.inner_origin}}, {{x.inner_size, y.inner_size}}};
            features_.write(tile, network_.input());
            network_.run(tile.size);
            set_arguments(correct_, 0, network_.input(), network_.output(), tile, inner, window.frames,
                          window.starts.current, features_.colours(), units, result);
            ring_.launcher().device().launch(
                correct_,
                cl::NDRange(count_items(x.inner_size, subsampling.s[0]), count_items(y.inner_size, subsampling.s[1])),
                {32, 4});
        }
    }
}

} // namespace quell
