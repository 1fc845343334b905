// The variance of the noise as a function of the level.
#pragma once

#include <vector>

#include "noise/model.hpp"

namespace quell {

/// What a fit may find.
struct NoiseShape {
    quell_model slope; ///< GAUSSIAN: none. POISSON: any that rises. AUTO: as far as it is significant.
    bool may_bend;
    bool may_be_blotchy;          ///< As in colour, which cameras blur, and where little picture could be taken for it.
    bool expects_photons = false; ///< As in grey, which is mostly a scientific camera's.
    bool is_change = false;       ///< The evidence is a change between frames, and not a frame.
};

/// The flattest blocks among those of about one level.
struct Bin {
    double level, variance;
    double texture; ///< How much of the variance may be picture.
    double count;
};

/// A line through the bins, which are by rising level, and a bend where they clearly leave it.
NoiseModel fit_level_curve(const std::vector<Bin> &bins, NoiseShape shape);

} // namespace quell
