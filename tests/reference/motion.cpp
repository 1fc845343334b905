#include "reference/motion.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace reference {
namespace {

constexpr int motion_padding = 32, matched_side = 16;

struct PyramidLevel {
    Plane plane;
    bool mirrors; ///< Smaller copies repeat their edges.

    [[nodiscard]] double at(int x, int y) const {
        const auto inside = [&](int position, int size) {
            const int phase = (position % (2 * size) + 2 * size) % (2 * size);
            return mirrors ? std::min(phase, 2 * size - 1 - phase) : std::clamp(position, 0, size - 1);
        };
        return plane.at(inside(x, plane.width), inside(y, plane.height));
    }

    [[nodiscard]] PyramidLevel halved() const {
        Plane small((plane.width + 1) / 2, (plane.height + 1) / 2);
        for (int y = 0; y < 2 * small.height; y++)
            for (int x = 0; x < 2 * small.width; x++)
                small.at(x / 2, y / 2) += at(x, y) / 4;
        return {small, false};
    }
};

/// The best vector so far for the square at `corner`.
struct BestMatch {
    const PyramidLevel &own, &other;
    Vector corner;
    bool ignores_level;
    Vector best{};
    double cost = INFINITY;

    /// Shortened so that the square lies `margin` inside the padding.
    [[nodiscard]] Vector limited(Vector vector, int margin) const {
        const auto limit = [&](int step, int start, int size) {
            return std::clamp(start + step, margin - motion_padding, size + motion_padding - matched_side - margin) -
                   start;
        };
        return {limit(vector.x, corner.x, own.plane.width), limit(vector.y, corner.y, own.plane.height)};
    }

    /// What the best even slope leaves of the square. The three terms of that slope are orthogonal.
    [[nodiscard]] double squares_about_slope() const {
        std::array<double, 3> products{}, norms{};
        double squares = 0;
        for (int index = 0; index < matched_side * matched_side; index++) {
            const int x = index % matched_side, y = index / matched_side;
            const double sample = own.at(corner.x + x, corner.y + y), middle = (matched_side - 1) / 2.0;
            const std::array<double, 3> terms = {1, x - middle, y - middle};
            for (size_t term = 0; term < terms.size(); term++) {
                products[term] += terms[term] * sample;
                norms[term] += terms[term] * terms[term];
            }
            squares += sample * sample;
        }
        for (size_t term = 0; term < products.size(); term++)
            squares -= products[term] * products[term] / norms[term];
        return std::max(squares, 0.0);
    }

    void consider(Vector vector, double handicap) {
        double sizes = 0, sum = 0, squares = 0;
        for (int y = corner.y; y < corner.y + matched_side; y++) {
            for (int x = corner.x; x < corner.x + matched_side; x++) {
                const double difference = other.at(x + vector.x, y + vector.y) - own.at(x, y);
                sizes += std::abs(difference);
                sum += difference;
                squares += difference * difference;
            }
        }
        const double size = ignores_level ? std::sqrt(squares - sum * sum / (matched_side * matched_side)) : sizes;
        if (const double handicapped = handicap * size; handicapped < cost) {
            cost = handicapped;
            best = vector;
        }
    }

    void consider_around(Vector vector, double handicap) {
        const Vector middle = limited(vector, 1);
        for (int index = 0; index < 9; index++)
            consider({middle.x + index % 3 - 1, middle.y + index / 3 - 1}, handicap);
    }
};

// NOLINTNEXTLINE(misc-no-recursion): once for each level.
std::vector<Vector> search_level(const PyramidLevel &own, const PyramidLevel &other, MotionShape shape) {
    const auto cells = [&](int samples) { return (samples + shape.cell - 1) / shape.cell; };
    const int width = own.plane.width, height = own.plane.height;
    const bool is_coarsest = std::max(width, height) <= shape.coarsest_side;
    const std::vector<Vector> coarser =
        is_coarsest ? std::vector<Vector>() : search_level(own.halved(), other.halved(), shape);
    const int coarser_columns = cells((width + 1) / 2), coarser_rows = cells((height + 1) / 2);
    std::vector<Vector> found;
    for (int cell = 0; cell < cells(width) * cells(height); cell++) {
        const int column = cell % cells(width), row = cell / cells(width), inset = (shape.cell - matched_side) / 2;
        BestMatch match = {own, other, {column * shape.cell + inset, row * shape.cell + inset}, shape.ignores_level};
        const bool prefers_parent = shape.ignores_level && !is_coarsest;
        if (!prefers_parent)
            match.consider({0, 0}, 1);
        for (int guess = 0; guess < 3 && !is_coarsest; guess++) {
            const int x = std::clamp(column / 2 + (guess == 1 ? column % 2 * 2 - 1 : 0), 0, coarser_columns - 1);
            const int y = std::clamp(row / 2 + (guess == 2 ? row % 2 * 2 - 1 : 0), 0, coarser_rows - 1);
            const Vector parent = coarser[y * coarser_columns + x];
            match.consider(match.limited({2 * parent.x, 2 * parent.y}, 0), prefers_parent && guess == 0 ? 1 : 1.03);
        }
        match.consider({0, 0}, 1.03);
        if (shape.ignores_level) // A new vector that matches worse than this may be chance.
            match.cost = std::min(match.cost, std::sqrt(1.6 * match.squares_about_slope()));
        const double handicap = shape.is_time_lapse && match.best == Vector{0, 0} ? 1.1 : 1.03;
        if (!is_coarsest)
            match.consider_around(match.best, handicap);
        for (int square = 0; square < 9 && is_coarsest; square++)
            match.consider_around({3 * (square % 3 - 1), 3 * (square / 3 - 1)}, handicap);
        found.push_back(match.best);
    }
    return found;
}

double upper_median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

double spread_about_median(std::vector<double> values) {
    const double median = upper_median(values);
    for (double &value : values)
        value = std::abs(value - median);
    return upper_median(values);
}

} // namespace

std::vector<Vector> search_motion(const Plane &own, const Plane &other, MotionShape shape) {
    return search_level({own, true}, {other, true}, shape);
}

bool is_cut(const Plane &own, const Plane &other, const std::vector<Vector> &motion, bool ignores_level) {
    const PyramidLevel padded = {other, true};
    std::vector<double> levels, steps, noises;
    for (int block = 0; block < 16 * 8; block++) {
        const int left = (block % 16 * 2 + 1) * (own.width - 8) / 32,
                  top = (block / 16 * 2 + 1) * (own.height - 8) / 16;
        const Vector vector = motion[(top + 4) / 16 * ((own.width + 15) / 16) + (left + 4) / 16];
        std::array<double, 4> quarters{};
        double level = 0, step = 0, noise = 0;
        for (int index = 0; index < 64; index++) {
            const int x = left + index % 8, y = top + index / 8;
            const double difference = own.at(x, y) - padded.at(x + vector.x, y + vector.y);
            quarters[index / 32 * 2 + index % 8 / 4] += difference / 16;
            step += difference / 64;
            level += own.at(x, y) / 64;
        }
        for (const double quarter : quarters)
            noise += 0.75 * std::abs(quarter - step) / 4;
        levels.push_back(level);
        steps.push_back(step);
        noises.push_back(noise);
    }
    const double share = ignores_level ? 0.5 : 0.25;
    return spread_about_median(steps) > std::max(share * spread_about_median(levels), 2 * upper_median(noises));
}

} // namespace reference
