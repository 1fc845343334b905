#include "reference/long_window.hpp"

#include <cmath>

#include "reference/classic.hpp"
#include "reference/contacts.hpp"
#include "reference/places.hpp"

namespace reference {
namespace {

Plane denoised(const Plane &mean, PhotonNoise noise, int frames) {
    BlockNoise of_mean = {[&](int, int, double level) { return noise.at(level) / frames; }, {}};
    of_mean.whitening.fill(1);
    const Plane pilot = shrink(mean, {}, of_mean, {8});
    return shrink(mean, {}, of_mean, {8, &pilot});
}

} // namespace

LongResult long_window(const std::vector<Plane> &frames, int group_size, PhotonNoise noise) {
    const int count = static_cast<int>(frames.size());
    const Plane mean = denoised(mean_of(frames), noise, count), &frame = frames.back();
    const auto locally = [&](const auto &value) {
        const Plane full = plane_of(mean.width, mean.height,
                                    [&](int x, int y) { return value(mean.at(x, y), frame.at(x, y) - mean.at(x, y)); });
        return binomial_blur(binomial_blur(full, 4, Border::clamp), 6, Border::clamp);
    };
    const Plane level = locally([](double m, double) { return m; }), rest = locally([](double, double r) { return r; });
    const Plane squares = locally([](double m, double) { return m * m; });
    const Plane products = locally([](double m, double r) { return m * r; });
    const Plane halved = binomial_blur(mean, 4, Border::clamp);
    const auto on_places = [&](const auto &value) { return plane_of(level.width, level.height, value); };

    const Variation fine = variation_at(frames, group_size, noise, 0),
                    middle = variation_at(frames, group_size, noise, 1);
    const Variation wide = variation_at(frames, group_size, noise, 2);
    const Variation details = variation_at(frames, group_size, noise, detail_scale);
    const Variation smooth = variation_at(frames, group_size, noise, smooth_scale);
    // `ratio` gets the fast or the slow variances, and the variance that the region has in common.
    const auto evidence_of = [&](int x, int y, const auto &ratio) {
        double most = 0;
        for (Plane Variation::*kind : {&Variation::fast, &Variation::slow}) {
            double around = 0;
            for (int corner = 0; corner < 4; corner++)
                around += near(wide.*kind, x / 2 + corner % 2 * 2 - 1, y / 2 + corner / 2 * 2 - 1) / 4;
            const double common = std::clamp(1.4 * (around - 1) * wide.share, 0.0, 0.05);
            most = std::max(most,
                            surprise(ratio(kind, common), (kind == &Variation::fast ? count : count / group_size) - 1));
        }
        return most;
    };
    const Plane plain_evidence = on_places([&](int x, int y) {
        return evidence_of(x, y, [&](auto kind, double common) {
            return std::max(quarters(fine.*kind, x, y) - common / fine.share,
                            (middle.*kind).at(x, y) - common / middle.share);
        });
    });
    const Plane evidence = on_places([&](int x, int y) {
        const double peak = quarters(halved, x, y) - quarters(halved, x, y, 1, 3);
        return plain_evidence.at(x, y) + 2 * unit_range(10 * peak / std::sqrt(noise.at(level.at(x, y))) - 2);
    });
    const Plane sudden = on_places([&](int x, int y) {
        const double variance = noise.at(level.at(x, y) + rest.at(x, y) / 3) * middle.share * folds_at(level, x, y);
        return unit_range(std::abs(rest.at(x, y)) / std::sqrt(variance) + 2 * fitted(evidence.at(x, y)) - 4.5);
    });
    const auto on_wide = [&](double less) {
        return on_places([&](int x, int y) {
            return evidence_of(x, y, [&](auto kind, double common) {
                return (wide.*kind).at(x / 2, y / 2) - less * common / wide.share;
            });
        });
    };
    const Plane wide_evidence = on_wide(1), region_evidence = on_wide(0);
    const Plane any = on_places([&](int x, int y) { return std::max(evidence.at(x, y), region_evidence.at(x, y)); });
    const Plane darkest = on_places([&](int x, int y) { return quarters(halved, x, y, -1); });

    const Plane excess = on_places([&](int x, int y) { return (middle.fast.at(x, y) - 1) * folds_at(level, x, y); });

    const Plane wide_excess = on_places([&](int x, int y) {
        return (wide.fast.at(x / 2, y / 2) - 1) * folds_at(wide.fast, x / 2, y / 2) * wide.share / middle.share /
               noise.at(wide.mean.at(x / 2, y / 2));
    });

    const Plane halved_squares = binomial_blur(
        plane_of(mean.width, mean.height, [&](int x, int y) { return std::pow(mean.at(x, y), 2); }), 4, Border::clamp);
    const Plane finest = on_places([&](int x, int y) {
        double sum = 0;
        for (int quarter = 0; quarter < 4; quarter++) {
            const int column = 2 * x + quarter % 2, row = 2 * y + quarter / 2;
            sum += near(halved_squares, column, row) - std::pow(near(halved, column, row), 2);
        }
        return sum / 4;
    });
    const Plane answers = on_places([&](int x, int y) {
        double unsteady = 0;
        for (int quarter = 0; quarter < 4; quarter++)
            unsteady += near(smooth.unsteady, 2 * x + quarter % 2, 2 * y + quarter / 2) / 4;
        const double tiny = beyond(finest.at(x, y) / noise.at(level.at(x, y)), 2.5);
        return std::max(surprise(unsteady, count - 2), tiny * plain_evidence.at(x, y));
    });
    const Plane quiet_levels = on_places([&](int x, int y) { return answers.at(x, y) < 3.75 ? level.at(x, y) : 0; });
    const Plane contacts = on_places([&](int x, int y) {
        const double deviation = std::sqrt(noise.at(level.at(x, y))), ground = extreme(darkest, x, y, 1, -1);
        double most = 0;
        const double spread = squares.at(x, y) - std::pow(level.at(x, y), 2);
        for (const auto &[levels, side, variance] : {std::tuple{&mean, 4, finest.at(x, y)}, {&halved, 2, spread}})
            for (int part = 0; part < side * side && variance > 0.1 * deviation * deviation; part++)
                most = std::max(most,
                                contact_at(*levels, ground, deviation, side * x + part % side, side * y + part / side));
        return most * std::max(fitted(extreme(evidence, x, y, 1, 1)), extreme(sudden, x, y, 1, 1));
    });

    Apart apart = {level, level};
    Plane slopes = level, steps = level, weights = level, shares = level, ties = level, followed = level;
    // The slope, and the value at a level of 0, for a residual with this local mean and this mean product.
    const auto line_at = [&](int x, int y, double residual, double product) {
        const double own = level.at(x, y), height = own - extreme(darkest, x, y, 2, -1), tied = ties.at(x, y);
        const double slope =
            (product - (own - tied * height) * residual) /
            (squares.at(x, y) - own * own + tied * height * height + (1 - tied) * 0.01 * noise.at(own));
        return std::pair{slope, std::lerp(residual, slope * height, tied) - slope * own};
    };
    Gates gates = {level, level, level, level};
    for (int y = 0; y < level.height; y++) {
        for (int x = 0; x < level.width; x++) {
            const double own = level.at(x, y), deviation = std::sqrt(noise.at(own));
            double region = 0, active = 0, active_sum = 0, quiet_sum = 0, weakest = INFINITY, strongest = 0;
            double varies = 0, together = 0, within = 0, within_quarters = 0, near_answers = 0, near_sudden = 0;
            double squared_quarters = 0;
            std::array<double, 4> around{}; // The means of the level, the residual, and their products.
            for (int index = 0; index < 25; index++) {
                const auto at = [&](const Plane &plane) { return near(plane, x + index % 5 - 2, y + index / 5 - 2); };
                region += at(region_evidence) / 25;
                for (int moment = 0; const Plane *plane : {&level, &rest, &squares, &products})
                    around[moment++] += at(*plane) / 25;
                weakest = std::min(weakest, at(excess) * noise.at(own) / noise.at(at(level)));
                strongest = std::max(strongest, at(excess) * noise.at(own) / noise.at(at(level)));
                varies += at(excess) / noise.at(at(level));
                together += at(wide_excess);
                within += (at(squares) - at(level) * at(level)) / 25;
                if (std::hypot(index % 5 - 2, index / 5 - 2) <= 2) {
                    near_answers = std::max(near_answers, at(answers));
                    near_sudden = std::max(near_sudden, at(sudden));
                }
                within_quarters += at(finest) / 25;
                squared_quarters += at(finest) * at(finest) / 25;
                active += fitted(at(evidence));
                active_sum += fitted(at(evidence)) * (at(level) - own);
                quiet_sum += (1 - fitted(at(evidence))) * (at(level) - own);
            }
            const double ground = extreme(darkest, x, y, 2, -1), nearby = extreme(evidence, x, y, 2, 1);
            const double beside = std::max(extreme(evidence, x, y, 1, 1), 1.0);
            const double is_source = unit_range(3 * (evidence.at(x, y) / beside - 0.55) + 0.5);
            const double has_cells = beyond((extreme(level, x, y, 2, 1) - ground) / deviation, 0.6);
            const double darker = (quiet_sum / (25.001 - active) - active_sum / (active + 0.001)) / deviation;

            const double quiet = (own + quiet_sum / (25.001 - active) - ground) / (extreme(level, x, y, 2, 1) - ground);
            const double contact = extreme(contacts, x, y, 1, 1);
            const double alone = fitted(beside) * (1 - std::max(beyond(quiet, 0.4), contact));

            const double spread = squares.at(x, y) - own * own, faint = 0.01 * noise.at(own), height = own - ground;
            const double loose = std::max(fitted(extreme(any, x, y, 2, -1)), beyond(darker, 0.6) * fitted(nearby));
            const double tied = ties.at(x, y) =
                (1 - loose) * (height * height + spread) / (height * height + spread + faint);
            const auto [slope, step] = line_at(x, y, rest.at(x, y), products.at(x, y));
            const double alike =
                weakest > 0 ? beyond(weakest, 1) * beyond(weakest / strongest, 0.25) * beyond(together / varies, 0.65)
                            : 0;
            const double few = unit_range(2 - count / 8.0),
                         shared = alike * (1 - beyond((own - around[0]) / deviation, 0.6));
            const double wide_slope = (around[3] - around[0] * around[1]) / (around[2] - around[0] * around[0] + faint);
            const double answering = unit_range(extreme(answers, x, y, 1, 1) - 3.25);
            shares.at(x, y) =
                std::max({fitted(evidence.at(x, y) + 2 * answering) * is_source,
                          fitted(wide_evidence.at(x, y)) * (1 - has_cells * fitted(nearby)),
                          beyond((wide.mean.at(x / 2, y / 2) - ground) / deviation, 5) * (1 - beyond(nearby, 8)), alike,
                          tied * std::max(0.1 * alone, few)});
            const double weight = weights.at(x, y) = shares.at(x, y) + 0.001;
            slopes.at(x, y) = weight * std::lerp(slope, wide_slope, shared);
            steps.at(x, y) = weight * std::lerp(step, around[1] - wide_slope * around[0], shared);
            const double between = (around[2] - around[0] * around[0]) / within - 1;
            const double small = (1 - beyond(between, 0.6)) * beyond(within_quarters / within, 0.3);
            const double brightest_quiet = std::max(around[0], extreme(quiet_levels, x, y, 2, 1));
            const double even = 1 - beyond(between, 0.07);
            const double gaps = std::min(ground, around[0] - even * std::sqrt(std::max(within, 0.0)));
            const double is_cell = beyond((brightest_quiet - gaps) / (extreme(level, x, y, 2, 1) - gaps), 0.7);
            const double filled = (around[0] - gaps) / (extreme(level, x, y, 2, 1) - gaps);
            const double is_sudden = near_sudden * beyond(filled, 0.55);
            const double far_answers = unit_range(extreme(answers, x, y, 2, 1) - 3.25);
            const double packed = even * std::max({far_answers, unit_range(region - 1), is_sudden});
            const double by_shape = (1 - beyond(filled, 0.55)) * contact;
            const double may_lend = (1 - by_shape) * beyond(within, 2 * faint) * is_cell *
                                    std::max(packed, small * std::max(unit_range(near_answers - 5.5), is_sudden));
            const double lends = (1 - alike) * may_lend;
            apart.grounds.at(x, y) = ground;
            apart.shares.at(x, y) = (1 - alike) * by_shape;
            followed.at(x, y) =
                (1 - lends) * (1 - alike) * std::lerp(unit_range(region - 3.25), 1 - alone, has_cells) * far_answers;
            gates.full.at(x, y) =
                may_lend * (1 - beyond(1 - std::pow(within_quarters, 3) / within / squared_quarters, 0.36));
            gates.fine.at(x, y) = std::max((1 - alike) * beyond(quarters(details.usual, x, y), 2.6), 2 * lends);
            const double strong = std::max(beyond(1 + excess.at(x, y), 6), sudden.at(x, y));
            gates.middle.at(x, y) = std::max((1 - alike) * is_source * strong, lends);
            gates.region.at(x, y) = std::max(unit_range(region - 1), few) * (1 - followed.at(x, y)) *
                                    (1 - (1 - alike) * has_cells * fitted(beside));
        }
    }

    const auto on_halves = [&](const auto &value) { return plane_of(halved.width, halved.height, value); };
    const Plane footprints = footprints_of(frames, smooth), seen = binomial_blur(frame, 4, Border::clamp);
    const Plane residuals =
        binomial_blur(on_halves([&](int x, int y) { return seen.at(x, y) - halved.at(x, y); }), 5, Border::clamp);
    const Plane changes = on_halves([&](int x, int y) {
        return unit_range(1.7 * enlarged(followed, 2, x, y)) * footprints.at(x, y) * residuals.at(x, y);
    });
    const Plane changed = binomial_blur(changes, 6, Border::clamp);
    const Plane changed_products =
        binomial_blur(on_halves([&](int x, int y) { return changes.at(x, y) * halved.at(x, y); }), 6, Border::clamp);
    for (int y = 0; y < level.height; y++) {
        for (int x = 0; x < level.width; x++) {
            const auto [slope, step] = line_at(x, y, changed.at(x, y), changed_products.at(x, y));
            slopes.at(x, y) -= (shares.at(x, y) > 0) * weights.at(x, y) * slope;
            steps.at(x, y) -= (shares.at(x, y) > 0) * weights.at(x, y) * step;
        }
    }
    const auto with_line = [&](int x, int y) {
        const double line = enlarged(slopes, 4, x, y) * mean.at(x, y) + enlarged(steps, 4, x, y);
        return mean.at(x, y) + enlarged(changes, 2, x, y) +
               unit_range(1.7 * enlarged(shares, 4, x, y)) * line / enlarged(weights, 4, x, y);
    };
    const Plane with_lines = plane_of(mean.width, mean.height, with_line);
    return {with_lines, with_own_light(frame, mean, with_lines, apart, noise), gates};
}

} // namespace reference
