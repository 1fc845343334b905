#include "grain/autoregression.hpp"

#include <cmath>
#include <random>

namespace quell::grain {
namespace {

constexpr int term_count = neighbour_count + 1;
/// With so many, the deviation of coarse grain is known to about 1% in luma, and 2% in subsampled colour.
constexpr int template_count = 16;
/// Of a template of luma. Before the part in use come `lag` samples of plain white noise, and a run-in.
constexpr int used_side = 64, run_in = 6;

struct Offset {
    int right, down;
};

constexpr Offset neighbour(int index) {
    return {index % (2 * lag + 1) - lag, index / (2 * lag + 1) - lag};
}

/// By Gaussian elimination, which needs no pivoting for a positive definite matrix. None for any other.
std::optional<Prediction> solve(Matrix matrix, Weights right, int size) {
    for (int pivot = 0; pivot < size; pivot++) {
        if (!(matrix[pivot][pivot] > 0))
            return std::nullopt;
        for (int row = pivot + 1; row < size; row++) {
            const double factor = matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = pivot; column < size; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
            right[row] -= factor * right[pivot];
        }
    }
    Prediction solution;
    for (int row = size - 1; row >= 0; row--) {
        solution.weights[row] = right[row] / matrix[row][row];
        for (int column = row + 1; column < size; column++) {
            solution.compensation[row][column] = matrix[row][column] / matrix[row][row];
            solution.weights[row] -= solution.compensation[row][column] * solution.weights[column];
        }
    }
    return solution;
}

} // namespace

std::optional<Prediction> predict(const PlaneSums &plane, double variance, double luma_share) {
    Matrix matrix{};
    Weights right{};
    for (int row = 0; row < neighbour_count; row++) {
        const Offset own = neighbour(row);
        for (int column = 0; column < neighbour_count; column++) {
            const Offset other = neighbour(column);
            matrix[row][column] =
                row == column ? variance : plane.covariance(other.right - own.right, other.down - own.down);
        }
        matrix[row][neighbour_count] = matrix[neighbour_count][row] =
            luma_share * plane.luma_covariance(own.right, own.down);
        right[row] = plane.covariance(own.right, own.down);
    }
    matrix[neighbour_count][neighbour_count] = plane.luma_variance();
    right[neighbour_count] = luma_share * plane.luma_covariance(0, 0);

    std::optional<Prediction> prediction = solve(matrix, right, luma_share > 0 ? term_count : neighbour_count);
    if (!prediction)
        return std::nullopt;
    double left = variance;
    for (int term = 0; term < term_count; term++)
        left -= prediction->weights[term] * right[term];
    if (!(left > 0))
        return std::nullopt;
    prediction->error = std::sqrt(left);
    return prediction;
}

Templates::Templates(const Weights &weights) {
    generate(weights, nullptr, 0, 0);
}

Templates::Templates(const Weights &weights, const Templates &luma, const Shape &shape) {
    generate(weights, &luma, shape.log2_subsampling_x, shape.log2_subsampling_y);
}

void Templates::generate(const Weights &weights, const Templates *luma, int log2_x, int log2_y) {
    const int left = lag + (run_in >> log2_x), top = lag + (run_in >> log2_y);
    const int used_width = used_side >> log2_x, used_height = used_side >> log2_y;
    width_ = 2 * left + used_width;
    height_ = top + used_height;
    // Only the variance of the white noise matters. This generator gives the same numbers everywhere.
    std::mt19937 random(luma ? 2 : 1);
    samples_.resize(static_cast<size_t>(template_count) * height_ * width_);
    for (float &sample : samples_)
        sample = random() % 2 ? 1 : -1;

    double energy = 0, luma_energy = 0, across = 0, down = 0, with_luma = 0;
    for (int index = 0; index < template_count; index++) {
        for (int y = lag; y < height_; y++) {
            for (int x = lag; x < width_ - lag; x++) {
                float *here = &samples_[(index * height_ + y) * width_ + x];
                const double under = luma ? luma->mean_under(index, x, y, log2_x, log2_y) : 0;
                double sum = *here + weights.back() * under;
                for (int term = 0; term < neighbour_count; term++)
                    sum += weights[term] * here[neighbour(term).down * width_ + neighbour(term).right];
                *here = static_cast<float>(sum);
                if (y >= top && x >= left && x < left + used_width) {
                    energy += sum * sum;
                    luma_energy += under * under;
                    across += sum * here[-1];
                    down += sum * here[-width_];
                    with_luma += sum * under;
                }
            }
        }
    }
    deviation_ = std::sqrt(energy / template_count / used_width / used_height);
    correlations_ = {across / energy, down / energy, luma ? with_luma / std::sqrt(energy * luma_energy) : 0};
}

double Templates::mean_under(int index, int x, int y, int log2_x, int log2_y) const {
    const float *upper =
        &samples_[(index * height_ + ((y - lag) << log2_y) + lag) * width_ + ((x - lag) << log2_x) + lag];
    const float *lower = log2_y ? upper + width_ : upper;
    return (upper[0] + upper[log2_x] + lower[0] + lower[log2_x]) / 4;
}

double Templates::subsampled_deviation(const Shape &shape) const {
    const int log2_x = shape.log2_subsampling_x, log2_y = shape.log2_subsampling_y;
    const int left = lag + (run_in >> log2_x), top = lag + (run_in >> log2_y);
    const int used_width = used_side >> log2_x, used_height = used_side >> log2_y;
    double energy = 0;
    for (int index = 0; index < template_count; index++)
        for (int y = top; y < top + used_height; y++)
            for (int x = left; x < left + used_width; x++)
                energy += std::pow(mean_under(index, x, y, log2_x, log2_y), 2);
    return std::sqrt(energy / template_count / used_width / used_height);
}

} // namespace quell::grain
