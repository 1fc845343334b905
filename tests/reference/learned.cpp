#include "reference/learned.hpp"

#include <algorithm>
#include <cmath>

#include "reference/classic.hpp"
#include "reference/network.hpp"

namespace reference {
namespace {

double keys(double distance) {
    constexpr double a = -0.75;
    const double d = std::abs(distance);
    return d <= 1 ? (a + 2) * d * d * d - (a + 3) * d * d + 1 : a * (d * d * d - 5 * d * d + 8 * d - 4);
}

double cubic(const Plane &plane, double x, double y) {
    double sum = 0;
    for (int row = static_cast<int>(std::floor(y)) - 1; row <= y + 2; row++)
        for (int column = static_cast<int>(std::floor(x)) - 1; column <= x + 2; column++)
            sum += keys(x - column) * keys(y - row) * read(plane, column, row, Border::mirror);
    return sum;
}

/// A sample of a quad, in the first plane's coordinates.
struct QuadSample {
    int x, y;

    QuadSample(int quad_x, int quad_y, int sample) : x(2 * quad_x + sample % 2), y(2 * quad_y + sample / 2) {}
};

class Stage {
public:
    Stage(const LearnedInput &input, const quell::NetworkWeights &network)
        : in_(input), network_(network), colours_(static_cast<int>(input.frame.size())),
          unit_(std::hypot(3 / 255.0, std::max(input.light_deviation, input.colour_deviation))),
          features_(network.layers[0].inputs,
                    Plane((input.frame[0].width + 7) / 8 * 4, (input.frame[0].height + 7) / 8 * 4)) {
        for (int colour = 0; colour < colours_; colour++)
            add_picture(colour);
        add_context();
    }

    [[nodiscard]] Picture result() const {
        const Picture outputs = run_network(network_, features_);
        Picture result = in_.frame;
        for (int colour = 0; colour < colours_; colour++) {
            const Shift log2 = subsampling(colour);
            for (int y = 0; y < result[colour].height << log2.y; y++)
                for (int x = 0; x < result[colour].width << log2.x; x++)
                    result[colour].at(x >> log2.x, y >> log2.y) +=
                        unit_ * change(outputs, colour, x / 2, y / 2, y % 2 * 2 + x % 2) / (1 << (log2.x + log2.y));
        }
        return result;
    }

private:
    [[nodiscard]] Shift subsampling(int colour) const {
        return colour ? Shift{in_.log2_subsampling_x, in_.log2_subsampling_y} : Shift{0, 0};
    }

    /// Shifted by samples of the first plane.
    [[nodiscard]] double at(const Picture &picture, int colour, QuadSample place,
                            std::pair<double, double> shift = {}) const {
        const Shift log2 = subsampling(colour);
        return cubic(picture[colour], (place.x >> log2.x) + shift.first / (1 << log2.x),
                     (place.y >> log2.y) + shift.second / (1 << log2.y));
    }

    void add_picture(int colour) {
        Plane full((in_.frame[0].width + 15) / 16 * 16, (in_.frame[0].height + 15) / 16 * 16);
        for (int y = 0; y < full.height; y++)
            for (int x = 0; x < full.width; x++)
                full.at(x, y) = at(in_.guide, colour, {x / 2, y / 2, y % 2 * 2 + x % 2});
        const Plane means = reduced(full, 16);
        for (int y = 0; y < features_[0].height; y++) {
            for (int x = 0; x < features_[0].width; x++) {
                const auto mean_beside = [&](int across, int down) {
                    return interpolate(means, (2 * x - 7) / 16.0 + across, (2 * y - 7) / 16.0 + down);
                };
                for (int cell = 0; cell < 9; cell++)
                    features_[24 + colour].at(x, y) +=
                        (mean_beside(0, 0) - mean_beside(cell % 3 - 1, cell / 3 - 1)) / (9 * 4 * unit_);
                for (int sample = 0; sample < 4; sample++)
                    add_sample(colour, x, y, sample, mean_beside(0, 0));
            }
        }
    }

    void add_sample(int colour, int x, int y, int sample, double mean) {
        const QuadSample place(x, y, sample);
        const double guide = at(in_.guide, colour, place);
        const auto less_guide = [&](double value) { return std::clamp((value - guide) / unit_, -8.0, 8.0); };
        const double own = at(in_.frame, colour, place);
        features_[4 * colour + sample].at(x, y) = less_guide(own);
        features_[12 + 4 * colour + sample].at(x, y) = (guide - mean) / (4 * unit_);
        features_[27].at(x, y) += colour == 0 ? (2 * guide - 1) / 4 : 0;
        for (int neighbour = 0; neighbour < network_.neighbours; neighbour++) {
            const double aligned = neighbour < std::ssize(in_.neighbours)
                                       ? at(in_.neighbours[neighbour], colour, place, in_.flow(neighbour, x / 4, y / 4))
                                       : own;
            features_[aligned_channel(neighbour, colour, sample)].at(x, y) += less_guide(aligned) / (colour ? 4 : 1);
        }
    }

    void add_context() {
        const auto fill = [&](int channel, double value) { std::ranges::fill(features_[channel].samples, value); };
        fill(28, in_.light_deviation / unit_);
        fill(29, in_.colour_deviation / unit_);
        fill(30, 1);
        fill(35, std::log(unit_ * 255 / 3));
        fill(36, static_cast<double>(in_.neighbours.size()) / network_.neighbours);
        fill(38, colours_ == 1);
        fill(39, 0.5 * (in_.log2_subsampling_x > 0) + 0.5 * (in_.log2_subsampling_y > 0));
    }

    static int aligned_channel(int neighbour, int colour, int sample) {
        return 40 + 6 * neighbour + (colour ? 3 + colour : sample);
    }

    [[nodiscard]] double change(const Picture &outputs, int colour, int x, int y, int sample) const {
        const int frames = 1 + network_.neighbours;
        const auto logit = [&](int frame) { return outputs[12 + (colour ? frames : 0) + frame].at(x, y); };
        double highest = 0;
        for (int frame = 0; frame < frames; frame++)
            highest = std::max(highest, logit(frame));
        double total = std::pow(1 + highest / 8, -8);
        double sum = 0;
        for (int frame = 0; frame < frames; frame++) {
            const double weight = std::pow(1 + (highest - logit(frame)) / 8, -8);
            total += weight;
            sum +=
                weight * features_[frame ? aligned_channel(frame - 1, colour, sample) : 4 * colour + sample].at(x, y);
        }
        const int own = 4 * colour + sample;
        return std::clamp(sum / total + outputs[own].at(x, y) - features_[own].at(x, y), -8.0, 8.0);
    }

    const LearnedInput &in_;
    const quell::NetworkWeights &network_;
    int colours_;
    double unit_;
    Picture features_;
};

} // namespace

Picture denoise_learned(const LearnedInput &input, const quell::NetworkWeights &network) {
    return Stage(input, network).result();
}

} // namespace reference
