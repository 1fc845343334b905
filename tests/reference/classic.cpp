#include "reference/classic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "reference/places.hpp"

namespace reference {
namespace {

/// Samples or terms, at 8 * horizontal + vertical.
using Block = std::array<double, 64>;

double cosine(int frequency, int position) {
    return std::cos(std::numbers::pi * frequency * (position + 0.5) / 8) / (frequency ? 2 : std::sqrt(8));
}

Block cosine_transform(const Block &from, bool inverse) {
    static const Block table = [] {
        Block values{};
        for (int index = 0; index < 64; index++)
            values[index] = cosine(index / 8, index % 8);
        return values;
    }();
    Block to{};
    for (int term = 0; term < 64; term++) {
        for (int sample = 0; sample < 64; sample++) {
            const double basis = table[term / 8 * 8 + sample / 8] * table[term % 8 * 8 + sample % 8];
            to[inverse ? sample : term] += basis * from[inverse ? term : sample];
        }
    }
    return to;
}

Block block_at(const Plane &plane, int left, int top) {
    Block block{};
    for (int index = 0; index < 64; index++)
        block[index] = read(plane, left + index / 8, top + index % 8, Border::mirror);
    return block;
}

double mean_square_between(const Block &a, const Block &b) {
    double sum = 0;
    for (int index = 0; index < 64; index++)
        sum += (a[index] - b[index]) * (a[index] - b[index]) / 64;
    return sum;
}

/// The best shift on each of eight interleaved lattices.
std::array<Shift, 8> find_similar(const Plane &pilot, int left, int top) {
    const Block own = block_at(pilot, left, top);
    std::array<Shift, 8> best{};
    for (int lattice = 0; lattice < 8; lattice++) {
        double least = INFINITY;
        for (int x = -10; x <= 10; x++) {
            for (const int run : {-8, 0, 8}) {
                const int y = run - (3 * x + 36) % 8 + lattice;
                const Block other = block_at(pilot, left + x, top + y);
                double cost = 0;
                for (int index = 0; index < 64; index++)
                    cost += std::abs(other[index] - own[index]);
                if (cost < least && (x != 0 || y != 0)) {
                    least = cost;
                    best[lattice] = {x, y};
                }
            }
        }
    }
    return best;
}

/// One block on its way through a pass.
class Group {
public:
    Group(const Plane &plane, const BlockNoise &noise, ShrinkPass pass, int left, int top)
        : noise_(noise), pass_(pass), left_(left), top_(top) {
        const Block samples = block_at(plane, left, top);
        mean_ = std::accumulate(samples.begin(), samples.end(), 0.0) / 64;
        deviation_ = std::sqrt(noise.variance(left, top, mean_));
        sums_ = own_ = spectrum(plane, {});
        expected_ = pass.pilot ? spectrum(*pass.pilot, {}) : own_;
        weights_.fill(1);
    }

    void merge(const Neighbour &neighbour) {
        const Block other = spectrum(neighbour.plane, neighbour.motion(left_, top_));
        const double share =
            neighbour.is_later ? 1 - 0.6 * beyond(noise_.gain * mean_ / (deviation_ * deviation_), 1.0 / 3) : 1;
        const double novelty = std::clamp(2 * mean_square_between(other, own_) - 0.6, 0.0, 1.0);
        const double excess = std::max(mean_square_between(other, expected_) - (pass_.pilot ? 1.1 : 2.2), 0.0);
        const double bias = (pass_.pilot ? 0.6 : 0.2) * excess;
        for (int term = 0; term < 64; term++) {
            const double square = std::pow(other[term] - expected_[term], 2);
            const double spread = 1 + bias + 0.3 * bias * square + (pass_.pilot ? 0.025 : 0.0015) * square * square;
            add(term, other[term], share * novelty * std::max(1 - excess / 10, 0.0) / spread);
        }
    }

    void merge_similar(const Plane &plane) {
        for (const Shift shift : find_similar(*pass_.pilot, left_, top_)) {
            const Block other = spectrum(plane, shift);
            const Block others_pilot = spectrum(*pass_.pilot, shift);
            for (int term = 0; term < 64; term++)
                add(term, other[term], 1 / (1.3 + 2.5 * std::pow(others_pilot[term] - expected_[term], 2)));
        }
    }

    /// The change to the block's samples, and the variance that is left in them.
    [[nodiscard]] std::pair<Block, double> shrink() const {
        Block change{};
        double left = 0;
        for (int term = 0; term < 64; term++) {
            const double scale = deviation_ / noise_.whitening[term];
            const double factor = term ? gain(term) : 1;
            change[term] = (factor * sums_[term] / weights_[term] - own_[term]) * scale;
            left += factor * factor * scale * scale / weights_[term];
        }
        return {cosine_transform(change, true), left};
    }

private:
    [[nodiscard]] Block spectrum(const Plane &plane, Shift shift) const {
        Block samples = block_at(plane, left_ + shift.x, top_ + shift.y);
        for (double &sample : samples)
            sample = (sample - mean_) / deviation_;
        Block terms = cosine_transform(samples, false);
        for (int term = 0; term < 64; term++)
            terms[term] *= noise_.whitening[term];
        return terms;
    }

    void add(int term, double value, double weight) {
        sums_[term] += weight * value;
        weights_[term] += weight;
    }

    [[nodiscard]] double gain(int term) const {
        const double variance = 1 / weights_[term];
        if (!pass_.pilot)
            return 1 / (1 + std::pow(2.5 * 2.5 * variance / std::pow(sums_[term] * variance, 2), 3));
        const double square = expected_[term] * expected_[term];
        const double power = square * square / (square + 0.2 * (pass_.merges_similar ? 1 : variance));
        const int frequency = term / 8 + term % 8;
        return power / (power + 0.75 * (variance + (pass_.merges_similar ? 0.6 / (2 + frequency) : 0)));
    }

    const BlockNoise &noise_;
    ShrinkPass pass_;
    int left_, top_;
    double mean_, deviation_;
    Block own_{}, expected_{}, sums_{}, weights_{};
};

} // namespace

Plane shrink(const Plane &plane, const std::vector<Neighbour> &neighbours, const BlockNoise &noise, ShrinkPass pass) {
    constexpr std::array<Shift, 16> phases = {{{0, 0},
                                               {4, 4},
                                               {2, 6},
                                               {6, 2},
                                               {1, 3},
                                               {5, 7},
                                               {3, 1},
                                               {7, 5},
                                               {2, 0},
                                               {6, 4},
                                               {0, 6},
                                               {4, 2},
                                               {3, 5},
                                               {7, 1},
                                               {1, 7},
                                               {5, 3}}};
    Plane changes(plane.width, plane.height);
    Plane weights = changes;
    for (int phase = 0; phase < pass.phases; phase++) {
        for (int top = -phases[phase].y; top < plane.height; top += 8) {
            for (int left = -phases[phase].x; left < plane.width; left += 8) {
                Group group(plane, noise, pass, left, top);
                for (const Neighbour &neighbour : neighbours)
                    group.merge(neighbour);
                if (pass.merges_similar)
                    group.merge_similar(plane);
                const auto [change, variance] = group.shrink();
                for (int index = 0; index < 64; index++) {
                    if (plane.contains(left + index / 8, top + index % 8)) {
                        changes.at(left + index / 8, top + index % 8) += change[index] / variance;
                        weights.at(left + index / 8, top + index % 8) += 1 / variance;
                    }
                }
            }
        }
    }
    Plane result = plane;
    for (size_t index = 0; index < result.samples.size(); index++)
        result.samples[index] += changes.samples[index] / weights.samples[index];
    return result;
}

Plane reduced(const Plane &plane, int factor) {
    Plane small((plane.width + factor - 1) / factor, (plane.height + factor - 1) / factor);
    for (int y = 0; y < factor * small.height; y++)
        for (int x = 0; x < factor * small.width; x++)
            small.at(x / factor, y / factor) += read(plane, x, y, Border::mirror) / (factor * factor);
    return small;
}

Plane without_blotches(const Plane &plane, const BlockNoise &noise) {
    const Plane before = reduced(plane, 4);
    const Plane after = shrink(before, {}, noise, {4});
    Plane result = plane;
    for (int y = 0; y < plane.height; y++)
        for (int x = 0; x < plane.width; x++)
            result.at(x, y) +=
                interpolate(after, (x - 1.5) / 4, (y - 1.5) / 4) - interpolate(before, (x - 1.5) / 4, (y - 1.5) / 4);
    return result;
}

} // namespace reference
